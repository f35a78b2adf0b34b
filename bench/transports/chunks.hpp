#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "bench/transports/ended_steps.hpp"

namespace crosstalk {

/// Cuts messages into chunks that may each take any of a channel's flows, and tells when all chunks
/// of one have ended. Messages are known by their number on the channel.
class Chunks : public EndedSteps {
 public:
  static constexpr Bytes smallest = 32 * kibibyte;

  struct Chunk {
    std::uint32_t message = 0;
    std::uint32_t index = 0;
  };

  Chunks(const std::vector<Channel>& channels, int flows)
      : EndedSteps(channels.size()), most_(Bytes{8} * flows) {
    // An RDMA write needs no receive, so a chunk may end a few iterations before it is posted.
    for (const Channel& channel : channels)
      lines_.emplace_back().ended.resize(
          std::bit_ceil(4 * channel.sizes.size() + Connections::depth));
  }

  void post(const Post& message) {
    Line& line = lines_[message.channel];
    line.posts.at(line.posted % Connections::depth) = message;
    end_if_whole(message.channel, line.posted++);
  }

  [[nodiscard]] bool has_unsent(int channel) const {
    return lines_[channel].next.message != lines_[channel].posted;
  }

  Chunk take_unsent(int channel) {
    Chunk& next = lines_[channel].next;
    const Chunk taken = next;
    if (++next.index == count_of(post_of(channel, next.message))) next = {next.message + 1};
    return taken;
  }

  [[nodiscard]] bool is_posted(int channel, std::uint32_t message) const {
    return static_cast<std::int32_t>(lines_[channel].posted - message) > 0;
  }

  // These two need a message that is posted and has not ended.
  [[nodiscard]] const Post& post_of(int channel, std::uint32_t message) const {
    return lines_[channel].posts.at(message % Connections::depth);
  }
  [[nodiscard]] Range range_of(int channel, Chunk chunk) const {
    const Post& message = post_of(channel, chunk.message);
    return message.range.part(chunk.index % count_of(message), count_of(message));
  }

  void end_chunk(int channel, std::uint32_t message) {
    ++ended_of(channel, message);
    if (is_posted(channel, message)) end_if_whole(channel, message);
  }

 private:
  struct Line {
    std::array<Post, Connections::depth> posts;
    std::vector<std::uint32_t> ended;  ///< chunks, of each message
    std::uint32_t posted = 0;
    Chunk next;
  };

  [[nodiscard]] Bytes count_of(const Post& message) const {
    return std::clamp<Bytes>(message.range.size / smallest, 1, most_);
  }

  std::uint32_t& ended_of(int channel, std::uint32_t message) {
    std::vector<std::uint32_t>& ended = lines_[channel].ended;
    return ended[message & (ended.size() - 1)];
  }

  void end_if_whole(int channel, std::uint32_t message) {
    const Post& post = post_of(channel, message);
    if (ended_of(channel, message) < count_of(post)) return;
    ended_of(channel, message) = 0;
    end(post.step);
  }

  Bytes most_;
  std::vector<Line> lines_;
};

}  // namespace crosstalk
