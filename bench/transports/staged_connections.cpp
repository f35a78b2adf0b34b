#include "bench/transports/staged_connections.hpp"

#include "bench/fifo.hpp"

namespace crosstalk {
namespace {

class StagedConnections final : public Connections {
 public:
  StagedConnections(std::unique_ptr<Connections> inner, Arena& arena,
                    const std::vector<Channel>& channels)
      : inner_(std::move(inner)),
        channels_(channels),
        device_(arena.bytes().data()),
        stage_(arena.exposed().data()),
        copies_out_(arena.make_copy_queue(channels.size() * depth)),
        copies_in_(arena.make_copy_queue(channels.size() * depth)),
        leaving_(channels.size() * depth),
        entering_(channels.size() * depth) {
    ended_.reserve(channels.size() * depth);
  }

  void post(const Post& message) override {
    if (message.step >= posts_.size()) posts_.resize(message.step + 1);
    posts_[message.step] = message;
    if (!channels_[message.channel].outgoing) return inner_->post(message);
    const Range range = message.range;
    copies_out_->push(stage_ + range.offset, device_ + range.offset, range.size);
    leaving_.push(message.step);
  }

  std::span<const StepId> progress(Duration poll_timeout) override {
    ended_.clear();
    for (const std::size_t copied = copies_out_->advance(); leaving_.popped() < copied;)
      inner_->post(posts_[leaving_.pop()]);
    const bool is_copying = !leaving_.empty() || !entering_.empty();
    for (const StepId step : inner_->progress(is_copying ? Duration::zero() : poll_timeout)) {
      const Post& message = posts_[step];
      if (channels_[message.channel].outgoing) {
        ended_.push_back(step);
        continue;
      }
      const Range range = message.range;
      copies_in_->push(device_ + range.offset, stage_ + range.offset, range.size);
      entering_.push(step);
    }
    for (const std::size_t copied = copies_in_->advance(); entering_.popped() < copied;)
      ended_.push_back(entering_.pop());
    return ended_;
  }

  [[nodiscard]] std::vector<FlowRow> flows() const override { return inner_->flows(); }

 private:
  std::unique_ptr<Connections> inner_;
  const std::vector<Channel>& channels_;
  std::byte* device_;
  std::byte* stage_;
  std::unique_ptr<CopyQueue> copies_out_;
  std::unique_ptr<CopyQueue> copies_in_;
  Fifo<StepId> leaving_;
  Fifo<StepId> entering_;
  std::vector<Post> posts_;  ///< by step
  Steps ended_;
};

}  // namespace

std::unique_ptr<Connections> stage_through_host(std::unique_ptr<Connections> inner, Arena& arena,
                                                const std::vector<Channel>& channels) {
  return std::make_unique<StagedConnections>(std::move(inner), arena, channels);
}

}  // namespace crosstalk
