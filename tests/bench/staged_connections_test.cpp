#include "bench/transports/staged_connections.hpp"

#include <algorithm>

#include "bench/memory/host_arena.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

constexpr Bytes half = mebibyte;

class StagedArena final : public HostArena {
 public:
  StagedArena() : HostArena(2 * half, false) {}
  [[nodiscard]] std::span<std::byte> exposed() const override { return stage_.bytes(); }

 private:
  Buffer stage_{2 * half};
};

/// Hands what is sent on channel 0 to the receive on channel 1, within the staged copy.
class Loopback final : public Connections {
 public:
  explicit Loopback(std::span<std::byte> stage) : stage_(stage) {}

  void post(const Post& message) override {
    if (message.channel == 1) return;
    std::copy_n(&stage_[message.range.offset], message.range.size, &stage_[message.lands_at]);
    ended_ = {0, 1};
  }
  std::span<const StepId> progress(Duration /*poll_timeout*/) override {
    return taken_ = std::exchange(ended_, {});
  }
  [[nodiscard]] std::vector<FlowRow> flows() const override { return {}; }

 private:
  std::span<std::byte> stage_;
  Steps ended_;
  Steps taken_;
};

TEST(StagedConnections, AReceiveEndsOnlyWhenAllItsBytesAreBackInTheBuffer) {
  StagedArena arena;
  std::ranges::fill(arena.bytes().first(half), std::byte{7});
  const std::vector<Channel> channels{{0, true, {half}}, {0, false, {half}}};
  const auto connections =
      stage_through_host(std::make_unique<Loopback>(arena.exposed()), arena, channels);
  connections->post({1, 1, {half, half}});
  connections->post({0, 0, {0, half}, half});
  bool has_ended = false;
  for (int call = 0; call < 100 && !has_ended; ++call)
    has_ended = std::ranges::count(connections->progress(Duration::zero()), 1U) > 0;
  EXPECT_TRUE(has_ended);
  EXPECT_EQ(std::ranges::count(arena.bytes().last(half), std::byte{7}), half);
}

}  // namespace
}  // namespace crosstalk
