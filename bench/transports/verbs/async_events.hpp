#pragma once

#include <infiniband/verbs.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/transports/nic_event.hpp"

namespace crosstalk {

/// A device's asynchronous events. It reads them only when asked, and never waits.
class AsyncEvents {
 public:
  AsyncEvents(ibv_context* context, int port);

  [[nodiscard]] int descriptor() const { return context_->async_fd; }
  /// Reads what has come. Gives the event, if any, after which `queue` will complete nothing.
  std::optional<std::string> find_fatal(const ibv_cq* queue);
  /// Reads what has come. Gives the event, if any, that ended a queue pair.
  std::optional<std::string> find_cause(const ibv_qp* pair);
  /// For a queue or a queue pair that is being destroyed, since another may get its address.
  void forget(const void* object) { failures_.erase(object); }
  /// Those of the port and the device, since the last call.
  std::vector<NicEvent> take();

 private:
  void read();
  [[nodiscard]] std::optional<std::string> failure_among(
      std::initializer_list<const void*> objects) const;

  ibv_context* context_;
  int port_;
  std::vector<NicEvent> events_;
  std::map<const void*, ibv_event_type> failures_;  ///< by the queue, queue pair or context
};

}  // namespace crosstalk
