// dlopen_client ADDRESS - loads libibverbs by dlopen and dlvsym, as NCCL does. It connects a QP of
// the first device's GID 1 to that IPv4 address, and prints the flow label and class that it has.
#include <arpa/inet.h>
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include <cstdio>
#include <string>

#define VERB(name) reinterpret_cast<decltype(&::name)>(::dlvsym(library, #name, "IBVERBS_1.1"))

int main(int count, char** words) {
  void* library = ::dlopen("libibverbs.so", RTLD_NOW);
  if (library == nullptr) library = ::dlopen("libibverbs.so.1", RTLD_NOW);
  if (library == nullptr || count != 2) return 2;
  ibv_context* device = VERB(ibv_open_device)(*VERB(ibv_get_device_list)(nullptr));
  ibv_cq* queue = VERB(ibv_create_cq)(device, 1, nullptr, nullptr, 0);
  ibv_qp_init_attr shape{
      .send_cq = queue, .recv_cq = queue, .cap = {1, 1, 1, 1}, .qp_type = IBV_QPT_RC};
  ibv_qp* pair = VERB(ibv_create_qp)(VERB(ibv_alloc_pd)(device), &shape);

  ibv_qp_attr fresh{.qp_state = IBV_QPS_INIT, .port_num = 1};
  ibv_qp_attr ready{
      .qp_state = IBV_QPS_RTR,
      .path_mtu = IBV_MTU_1024,
      .dest_qp_num = 17,
      .ah_attr = {.grh = {.sgid_index = 1, .hop_limit = 255}, .is_global = 1, .port_num = 1}};
  ::inet_pton(AF_INET6, (std::string("::ffff:") + words[1]).c_str(), ready.ah_attr.grh.dgid.raw);
  ibv_qp_attr has{};
  if (VERB(ibv_modify_qp)(pair, &fresh,
                          IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS) !=
          0 ||
      VERB(ibv_modify_qp)(pair, &ready,
                          IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                              IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) !=
          0 ||
      VERB(ibv_query_qp)(pair, &has, IBV_QP_AV, &shape) != 0)
    return 1;
  std::printf("%u %u\n", has.ah_attr.grh.flow_label, has.ah_attr.grh.traffic_class);
  return 0;
}
