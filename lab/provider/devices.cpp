#include <cstddef>
#include <memory>

#include "lab/provider/objects.hpp"

#undef ibv_query_port

using namespace crosstalk::roce;

void Context::post(const NicCommand& command) const {
  while (::send(socket.get(), &command, sizeof command, MSG_NOSIGNAL) < 0 && errno == EINTR) {
  }
}

Reply Context::call(const NicCommand& command) {
  const std::scoped_lock held(lock);
  post(command);
  Reply reply{.error = EIO};
  // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): no other thread may take the reply
  while (::recv(socket.get(), &reply, sizeof reply, 0) < 0 && errno == EINTR) {
  }
  if (reply.error != 0) errno = reply.error;
  return reply;
}

namespace {

constexpr std::uint32_t mellanox = 0x02c9;

bool is_about_port(ibv_event_type type) {
  return type == IBV_EVENT_PORT_ACTIVE || type == IBV_EVENT_PORT_ERR;
}

}  // namespace

__be64 ibv_get_device_guid(ibv_device* device) {
  ibv_context* context = ibv_open_device(device);
  if (context == nullptr) return 0;
  ibv_device_attr attributes{};
  ibv_query_device(context, &attributes);
  ibv_close_device(context);
  return attributes.node_guid;
}

int ibv_get_device_index(ibv_device* /*device*/) { return -1; }

ibv_context* ibv_open_device(ibv_device* device) {
  auto context = std::make_unique<Context>();
  context->socket = crosstalk::Descriptor(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const sockaddr_un address = command_socket_of(device->dev_name);
  const int events = context->async_events.reading.get();
  if (events < 0 || !context->socket ||
      ::connect(context->socket.get(), reinterpret_cast<const sockaddr*>(&address),
                sizeof address) != 0 ||
      context->call(OpenDevice{events}).error != 0)
    return nullptr;
  context->device = device;
  context->cmd_fd = -1;
  context->async_fd = events;
  context->num_comp_vectors = 1;
  context->ops.post_send = post_send;
  context->ops.post_recv = post_receive;
  context->ops.poll_cq = poll_cq;
  context->ops.req_notify_cq = request_notification;
  return context.release();
}

int ibv_close_device(ibv_context* context) {
  // Once the NIC has answered, it signals on no descriptor that may be used again.
  context_of(context).call(OpenDevice{-1});
  delete &context_of(context);
  return 0;
}

int ibv_query_device(ibv_context* context, ibv_device_attr* device_attr) {
  constexpr int plenty = 1 << 17;
  const Reply reply = context_of(context).call(QueryPort{});
  const __be64 guid = gid_of(reply.port.address, 0).global.interface_id;
  *device_attr = {.fw_ver = "emulated",
                  .node_guid = guid,
                  .sys_image_guid = guid,
                  .max_mr_size = UINT64_MAX,
                  .vendor_id = mellanox,
                  .max_qp = plenty,
                  .max_qp_wr = max_queue_depth,
                  .max_sge = max_sge,
                  .max_cq = plenty,
                  .max_cqe = max_cq_entries,
                  .max_mr = plenty,
                  .max_pd = plenty,
                  .max_qp_rd_atom = max_reads,
                  .max_qp_init_rd_atom = max_reads,
                  .max_pkeys = 1,
                  .phys_port_cnt = 1};
  return reply.error;
}

int ibv_query_port(ibv_context* context, std::uint8_t port_num, _compat_ibv_port_attr* port_attr) {
  constexpr std::uint8_t link_up = 5;
  constexpr std::uint8_t disabled = 3;
  if (port_num != 1) return refuse(EINVAL);
  const Reply reply = context_of(context).call(QueryPort{});
  const ibv_port_attr attributes{.state = reply.port.is_up ? IBV_PORT_ACTIVE : IBV_PORT_DOWN,
                                 .max_mtu = IBV_MTU_4096,
                                 .active_mtu = reply.port.mtu,
                                 .gid_tbl_len = gid_table_length(context),
                                 .max_msg_sz = max_message,
                                 .pkey_tbl_len = 1,
                                 .active_width = 1,
                                 .active_speed = 1,
                                 .phys_state = reply.port.is_up ? link_up : disabled,
                                 .link_layer = IBV_LINK_LAYER_ETHERNET,
                                 .flags = IBV_QPF_GRH_REQUIRED};
  // The older structure that this entry point fills ends there.
  std::memcpy(port_attr, &attributes, offsetof(ibv_port_attr, port_cap_flags2));
  return reply.error;
}

int ibv_query_pkey(ibv_context* /*context*/, std::uint8_t port_num, int index, __be16* pkey) {
  if (port_num != 1 || index != 0) return -1;
  *pkey = 0xffff;
  return 0;
}

int ibv_get_async_event(ibv_context* context, ibv_async_event* event) {
  Context& own = context_of(context);
  for (Event raised{}; own.async_events.take(raised);) {
    const std::scoped_lock held(own.lock);
    *event = {.event_type = raised.type};
    if (is_about_port(raised.type)) {
      event->element.port_num = 1;
      return 0;
    }
    if (raised.type == IBV_EVENT_CQ_ERR) {
      event->element.cq = claim_event(own.queues, raised.object);
      if (event->element.cq != nullptr) return 0;
    } else {
      event->element.qp = claim_event(own.pairs, raised.object);
      if (event->element.qp != nullptr) return 0;
    }
  }
  return -1;
}

void ibv_ack_async_event(ibv_async_event* event) {
  if (is_about_port(event->event_type)) return;
  if (event->event_type == IBV_EVENT_CQ_ERR) return ibv_ack_cq_events(event->element.cq, 1);
  const std::scoped_lock held(context_of(event->element.qp->context).lock);
  --static_cast<Qp*>(event->element.qp)->unacknowledged_events;
}
