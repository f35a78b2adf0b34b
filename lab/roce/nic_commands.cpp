#include <algorithm>
#include <cerrno>

#include "lab/roce/nic.hpp"
#include "lab/roce/qp_transitions.hpp"

namespace crosstalk::roce {

/// One command, from one context.
struct Nic::Execution {
  using Result = std::optional<Reply>;

  Nic& nic;
  DeviceContext& device;
  Duration now;

  /// Numbers are not used again for long, so a late packet finds no new queue pair.
  [[nodiscard]] std::uint32_t new_handle() const {
    do nic.last_handle_ = nic.last_handle_ % psn_mask + 1;
    while (nic.pairs_.contains(nic.last_handle_));
    return nic.last_handle_;
  }

  [[nodiscard]] Qp* own_qp(std::uint32_t number) const {
    const auto found = nic.pairs_.find(number);
    return found != nic.pairs_.end() && &found->second.context.device == &device ? &found->second
                                                                                 : nullptr;
  }

  Result operator()(const OpenDevice& command) const {
    device.open(command);
    return Reply{};
  }
  Result operator()(const QueryPort& /*command*/) const { return Reply{.port = nic.port_}; }

  Result operator()(const RegisterMemory& command) const {
    const std::uint32_t key = new_handle();
    device.register_memory(key, command);
    return Reply{.handle = key};
  }
  Result operator()(const DeregisterMemory& command) const {
    device.deregister_memory(command.key);
    return Reply{};
  }

  Result operator()(const CreateCq& command) const {
    const std::uint32_t handle = new_handle();
    device.create_cq(handle, command);
    return Reply{.handle = handle};
  }
  Result operator()(const DestroyCq& command) const {
    device.destroy_cq(command.cq);
    return Reply{};
  }
  Result operator()(const ArmCq& command) const {
    device.arm(command);
    return std::nullopt;
  }

  Result operator()(const CreateQp& command) const {
    const std::uint32_t number = new_handle();
    nic.pairs_.try_emplace(number, QpContext{device, nic.counters_, command, number}, nic.dcqcn_);
    return Reply{.handle = number};
  }
  Result operator()(const ModifyQp& command) const {
    Qp* qp = own_qp(command.qp);
    return Reply{.error = qp != nullptr ? nic.modify(*qp, command) : EINVAL};
  }
  Result operator()(const QueryQp& command) const {
    const Qp* qp = own_qp(command.qp);
    return qp != nullptr ? Reply{.attributes = qp->context.attributes} : Reply{.error = EINVAL};
  }
  Result operator()(const DestroyQp& command) const {
    if (own_qp(command.qp) == nullptr) return Reply{.error = EINVAL};
    nic.pairs_.erase(command.qp);
    return Reply{};
  }

  Result operator()(const PostReceive& command) const {
    if (Qp* qp = own_qp(command.qp)) {
      qp->responder.post(command);
      qp->flush_if_failed();
    }
    return std::nullopt;
  }
  Result operator()(const PostSend& command) const {
    if (Qp* qp = own_qp(command.qp)) {
      qp->requester.post(command, now);
      qp->flush_if_failed();
    }
    return std::nullopt;
  }
};

std::optional<Reply> Nic::execute(DeviceContext& device, const NicCommand& command, Duration now) {
  return std::visit(Execution{*this, device, now}, command);
}

void Nic::close(const DeviceContext& device) {
  std::erase_if(pairs_, [&](const auto& entry) { return &entry.second.context.device == &device; });
}

int Nic::modify(Qp& qp, const ModifyQp& command) {
  const auto attributes = modified(qp.context.attributes, command);
  if (!attributes) return EINVAL;
  const ibv_qp_state from = qp.context.attributes.qp_state;
  const ibv_qp_state to = attributes->qp_state;
  if (to == IBV_QPS_RTR) {
    // Every peer is behind a router, which RoCE v1 and link-local addresses do not cross.
    const ibv_global_route& route = attributes->ah_attr.grh;
    const auto is_routed = [](const ibv_gid& gid, std::uint32_t address) {
      return std::ranges::equal(gid.raw, gid_of(address, routed_gid).raw);
    };
    if (command.source.gid_type != IBV_GID_TYPE_ROCE_V2 ||
        !is_routed(command.source.gid, port_.address) ||
        !is_routed(route.dgid, address_in(route.dgid)) ||
        !wire_.has_route_to(address_in(route.dgid)))
      return ENETUNREACH;
  }
  qp.context.attributes = *attributes;
  if (to == IBV_QPS_RESET) {
    qp.requester = Requester(qp.context);
    qp.responder = Responder(qp.context);
  }
  if (to == IBV_QPS_RTR) qp.responder.start();
  if (to == IBV_QPS_RTS && from == IBV_QPS_RTR) qp.requester.start();
  qp.flush_if_failed();
  return 0;
}

}  // namespace crosstalk::roce
