#include "probing/stream_meter.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

/// A link delivers 100 messages a second until `ends`. Its receiver looks at none in the stall, and
/// then needs 50 µs for each.
std::optional<double> measure(Duration stall_from, Duration stall_to, Duration ends = 1s) {
  StreamMeter meter(200ms);
  Duration seen = -1s;
  for (Duration arrival = -97ms; arrival < ends; arrival += 10ms) {
    const bool is_held_up = arrival >= stall_from && arrival < stall_to;
    seen = std::max<Duration>(seen + 50us, is_held_up ? stall_to : arrival);
    meter.count_message(seen);
  }
  return meter.messages_per_second();
}

TEST(StreamMeter, GivesTheRateOfASteadyStreamExactly) {
  EXPECT_NEAR(measure(0ms, 0ms).value(), 100, 1e-9);
}

TEST(StreamMeter, AReceiversBacklogDoesNotBeatTheLink) {
  for (Duration until = 5ms; until < 80ms; until += 7ms)
    for (const Duration length : {25ms, 60ms, 80ms})
      EXPECT_NEAR(measure(until - length, until).value(), 100, 1) << seconds(until);
}

TEST(StreamMeter, AStreamThatStopsEarlyIsSlowAndOneThatNeverCameHasNoRate) {
  EXPECT_NEAR(measure(0ms, 0ms, 50ms).value(), 25, 1e-9);
  EXPECT_FALSE(measure(0ms, 0ms, 0ms));
}

}  // namespace
}  // namespace crosstalk
