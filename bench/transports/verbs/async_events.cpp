#include "bench/transports/verbs/async_events.hpp"

#include <fcntl.h>

#include <utility>

namespace crosstalk {

AsyncEvents::AsyncEvents(ibv_context* context, int port) : context_(context), port_(port) {
  ::fcntl(descriptor(), F_SETFL, ::fcntl(descriptor(), F_GETFL) | O_NONBLOCK);
}

void AsyncEvents::read() {
  for (ibv_async_event event{}; ibv_get_async_event(context_, &event) == 0;
       ibv_ack_async_event(&event)) {
    const ibv_event_type type = event.event_type;
    const auto keep = [&] {
      NicEvent& kept = events_.emplace_back();
      kept.time = now();
      kept.is_link_change = type == IBV_EVENT_PORT_ERR || type == IBV_EVENT_PORT_ACTIVE;
      std::string_view(ibv_event_type_str(type)).copy(kept.name.data(), kept.name.size() - 1);
    };
    switch (type) {
      case IBV_EVENT_CQ_ERR:
        failures_[event.element.cq] = type;
        break;
      case IBV_EVENT_QP_FATAL:
      case IBV_EVENT_QP_REQ_ERR:
      case IBV_EVENT_QP_ACCESS_ERR:
        failures_[event.element.qp] = type;
        break;
      case IBV_EVENT_DEVICE_FATAL:
        failures_[context_] = type;
        keep();
        break;
      case IBV_EVENT_PORT_ERR:
      case IBV_EVENT_PORT_ACTIVE:
      case IBV_EVENT_LID_CHANGE:
      case IBV_EVENT_PKEY_CHANGE:
      case IBV_EVENT_GID_CHANGE:
      case IBV_EVENT_SM_CHANGE:
      case IBV_EVENT_CLIENT_REREGISTER:
        if (event.element.port_num == port_) keep();
        break;
      default:  // such as "communication established", which is no fault
        break;
    }
  }
}

std::optional<std::string> AsyncEvents::find_fatal(const ibv_cq* queue) {
  read();
  return failure_among({context_, queue});
}

std::optional<std::string> AsyncEvents::find_cause(const ibv_qp* pair) {
  read();
  return failure_among({context_, pair->send_cq, pair});
}

std::optional<std::string> AsyncEvents::failure_among(
    std::initializer_list<const void*> objects) const {
  for (const void* object : objects)
    if (failures_.contains(object)) return ibv_event_type_str(failures_.at(object));
  return std::nullopt;
}

std::vector<NicEvent> AsyncEvents::take() {
  read();
  return std::exchange(events_, {});
}

}  // namespace crosstalk
