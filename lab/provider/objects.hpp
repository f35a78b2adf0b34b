#pragma once

#include <fcntl.h>

#include <atomic>
#include <cerrno>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "core/descriptor.hpp"
#include "lab/roce/commands.hpp"

// The library that `lab --rdma` preloads into each rank. It does what libibverbs, a provider and
// the kernel do for a real NIC, and hands the rest to the emulated one.
namespace crosstalk::roce {

/// Carries the NIC's events.
struct EventPipe {
  EventPipe() {
    std::array<int, 2> ends{-1, -1};
    std::ignore = ::pipe2(ends.data(), O_CLOEXEC);
    reading = Descriptor(ends[0]);
    writing = Descriptor(ends[1]);
  }

  /// It blocks unless the user has set the descriptor not to.
  [[nodiscard]] bool take(Event& event) const {
    return ::read(reading.get(), &event, sizeof event) == sizeof event;
  }

  Descriptor reading;
  Descriptor writing;
};

struct Domain : ibv_pd {
  std::atomic<int> users = 0;
};

struct Channel : ibv_comp_channel {
  EventPipe events;
};

struct Cq : ibv_cq {
  std::vector<Cqe> ring;
  std::uint64_t consumed = 0;
  int users = 0;
  std::int64_t unacknowledged_events = 0;
};

struct WorkQueue {
  std::uint32_t posted = 0;
  std::uint32_t retired = 0;  ///< as far as polled completions tell
};

struct Qp : ibv_qp {
  ibv_qp_init_attr made{};
  WorkQueue sends;
  WorkQueue receives;
  std::int64_t unacknowledged_events = 0;
};

struct Context : ibv_context {
  void post(const NicCommand& command) const;
  /// Also leaves the reply's error in `errno`.
  Reply call(const NicCommand& command);

  Descriptor socket;
  EventPipe async_events;
  std::recursive_mutex lock;
  std::uint32_t domains_made = 0;
  std::map<std::uint32_t, Cq*> queues;
  std::map<std::uint32_t, Qp*> pairs;
};

inline Context& context_of(ibv_context* context) { return *static_cast<Context*>(context); }

/// The object that an event is about. Null if it has been destroyed since.
template <class Object>
Object* claim_event(const std::map<std::uint32_t, Object*>& objects, std::uint32_t handle) {
  const auto found = objects.find(handle);
  if (found == objects.end()) return nullptr;
  ++found->second->unacknowledged_events;
  return found->second;
}

int gid_table_length(const ibv_context* context);
/// Nothing beyond the table.
std::optional<ibv_gid_entry> gid_entry(const ibv_context* context, int index);

/// For the verbs that give an error's number.
inline int refuse(int error) { return errno = error; }
/// For those that give an object.
inline std::nullptr_t refuse_to_make(int error) {
  errno = error;
  return nullptr;
}

// The verbs that are called through the context's table.
int post_send(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** refused);
int post_receive(ibv_qp* qp, ibv_recv_wr* request, ibv_recv_wr** refused);
int poll_cq(ibv_cq* cq, int most, ibv_wc* completions);
int request_notification(ibv_cq* cq, int solicited_only);

}  // namespace crosstalk::roce
