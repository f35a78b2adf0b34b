#pragma once

#include <dlfcn.h>
#include <infiniband/verbs.h>

#include <optional>
#include <string>

#define VERB(name) reinterpret_cast<decltype(&::name)>(::dlvsym(library_, #name, "IBVERBS_1.1"))

/// GID 1 of one device, through a libibverbs that is loaded by dlopen and dlvsym, as NCCL's is.
class LoadedVerbs {
 public:
  explicit LoadedVerbs(const std::string& name) {
    if (library_ == nullptr) library_ = ::dlopen("libibverbs.so.1", RTLD_NOW);
    ibv_device** each = VERB(ibv_get_device_list)(nullptr);
    while (VERB(ibv_get_device_name)(*each) != name) ++each;
    device_ = VERB(ibv_open_device)(*each);
  }

  [[nodiscard]] ibv_gid gid() const {
    ibv_gid own{};
    VERB(ibv_query_gid)(device_, 1, 1, &own);
    return own;
  }

  /// Connects a new QP, and gives the address that the device then has for it.
  [[nodiscard]] std::optional<ibv_global_route> connect(const ibv_gid& peer) const {
    ibv_cq* queue = VERB(ibv_create_cq)(device_, 1, nullptr, nullptr, 0);
    ibv_qp_init_attr shape{
        .send_cq = queue, .recv_cq = queue, .cap = {1, 1, 1, 1}, .qp_type = IBV_QPT_RC};
    ibv_qp* pair = VERB(ibv_create_qp)(VERB(ibv_alloc_pd)(device_), &shape);
    ibv_qp_attr fresh{.qp_state = IBV_QPS_INIT, .port_num = 1};
    ibv_qp_attr ready{.qp_state = IBV_QPS_RTR,
                      .path_mtu = IBV_MTU_1024,
                      .dest_qp_num = 17,
                      .ah_attr = {.grh = {.dgid = peer, .sgid_index = 1, .hop_limit = 255},
                                  .is_global = 1,
                                  .port_num = 1}};
    ibv_qp_attr has{};
    if (VERB(ibv_modify_qp)(pair, &fresh,
                            IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS) !=
            0 ||
        VERB(ibv_modify_qp)(pair, &ready,
                            IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                                IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) !=
            0 ||
        VERB(ibv_query_qp)(pair, &has, IBV_QP_AV, &shape) != 0)
      return std::nullopt;
    return has.ah_attr.grh;
  }

 private:
  void* library_ = ::dlopen("libibverbs.so", RTLD_NOW);
  ibv_context* device_ = nullptr;
};
