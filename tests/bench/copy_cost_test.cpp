#include "bench/memory/copy_cost.hpp"

#include "bench/time.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

/// As a GPU's stream: a copy is taken at once, and starts a while after the one before it.
class SlowStream final : public CopyQueue {
 public:
  static constexpr Duration gap = std::chrono::microseconds(20);

  void push(std::byte* /*to*/, const std::byte* /*from*/, Bytes /*size*/) override {
    ends_.push_back(std::max(now(), ends_.empty() ? Time() : ends_.back()) + gap);
  }
  std::size_t advance() override { return std::ranges::upper_bound(ends_, now()) - ends_.begin(); }

 private:
  std::vector<Time> ends_;
};

TEST(CopyCost, CountsTheWaitInTheStreamAndNotOnlyTheCall) {
  SlowStream stream;
  std::array<std::byte, 1024> buffer{};
  EXPECT_GE(time_copy_launch(stream, buffer), SlowStream::gap);
}

}  // namespace
}  // namespace crosstalk
