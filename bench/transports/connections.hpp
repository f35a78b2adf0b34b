#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "patterns/schedule.hpp"
#include "record/phase_rows.hpp"

namespace crosstalk {

/// The messages that go one way between this rank and one peer.
struct Channel {
  int peer = 0;  ///< its position in the job
  bool outgoing = false;
  std::vector<Bytes> sizes;  ///< of one iteration's messages

  /// The payload of one flow, when every message is cut evenly over `flows`.
  [[nodiscard]] Bytes bytes_on(int flow, int flows) const {
    Bytes bytes = 0;
    for (const Bytes size : sizes) bytes += Range{0, size}.part(flow, flows).size;
    return bytes;
  }
};

/// The channels that a schedule uses, so that a transport connects to no other peer.
std::vector<Channel> channels_of(const Schedule& schedule);

/// One message, to send or to receive as its channel says.
struct Post {
  int channel = 0;
  StepId step = 0;
  Range range;
  Bytes lands_at = 0;  ///< for a send, the offset in the peer's buffer
};

/// Moves one job's bytes for one phase. It is made connected, and allocates nothing once a first
/// iteration has run. A channel's messages match in the order in which they are posted.
class Connections {
 public:
  /// A message is posted only when the one this many before it on its channel has ended.
  static constexpr int depth = 16;

  virtual ~Connections() = default;

  virtual void post(const Post& message) = 0;
  /// The messages that have ended since the last call. With none, it may sleep for `poll_timeout`.
  /// A send has ended when its bytes may be overwritten, which need not mean that they arrived.
  virtual std::span<const StepId> progress(Duration poll_timeout) = 0;
  /// The connections that this rank sends on, without their phase and job.
  [[nodiscard]] virtual std::vector<FlowRow> flows() const = 0;
  /// The packets that it has sent again, where each connection counts them.
  [[nodiscard]] virtual std::optional<std::int64_t> retransmits() const { return std::nullopt; }
};

}  // namespace crosstalk
