#pragma once

#include <atomic>

#include "bench/fifo.hpp"
#include "bench/memory/buffer.hpp"
#include "bench/transports/transport.hpp"

namespace crosstalk {

/// Between ranks of one host. A sender copies straight into the receiver's buffer, by CUDA IPC if
/// that is on a GPU, and then raises a count that the receiver watches.
class ShmConnections final : public Connections {
 public:
  explicit ShmConnections(const ConnectionSetup& setup);

  void post(const Post& message) override;
  std::span<const StepId> progress(Duration poll_timeout) override;
  [[nodiscard]] std::vector<FlowRow> flows() const override { return setup_.single_flows(); }

  /// Readable once a message has arrived during `while_idle`.
  [[nodiscard]] int doorbell() const { return doorbell_.get(); }

  /// Calls `sleep` unless there is work to do.
  template <class Sleep>
  void while_idle(Sleep sleep) {
    if (!sends_.empty()) return;
    is_asleep_->store(1);
    if (std::ranges::none_of(links_, &Link::has_news)) sleep();
    stop_sleeping();
  }

 private:
  using Count = std::atomic<std::uint64_t>;

  struct Peer {
    Buffer board{0};
    Descriptor doorbell;
    std::byte* buffer = nullptr;
  };

  struct Send {
    int channel = 0;
    StepId step = 0;
    std::size_t copies = 0;  ///< it has ended when so many have
  };

  /// One channel.
  struct Link {
    Peer* receiver = nullptr;  ///< null where this rank receives
    Count* arrived = nullptr;  ///< on the receiver's board
    Fifo<StepId> awaited{depth};

    [[nodiscard]] bool has_news() const { return !awaited.empty() && *arrived > awaited.popped(); }
  };

  /// Count 0 says whether the board's owner sleeps, and count c + 1 is its channel c's.
  static Count* count_on(const Buffer& board, std::size_t index);
  void stop_sleeping();
  void collect();

  const ConnectionSetup& setup_;
  Descriptor board_file_;
  Buffer board_;
  Count* is_asleep_;
  Descriptor doorbell_;
  std::map<int, Peer> peers_;
  std::vector<Link> links_;
  std::unique_ptr<CopyQueue> copies_;
  std::size_t copies_pushed_ = 0;
  Fifo<Send> sends_;
  Steps ended_;
};

}  // namespace crosstalk
