#include "accept/search/host_lags.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

HostSpeeds copying(const std::vector<double>& rates) {
  return {rates, std::vector<double>(rates.size(), 1)};
}

/// Every retest gives `later`, and nothing of the hosts that it was not asked to time.
std::map<int, Lag> lags_of(const HostSpeeds& first, const HostSpeeds& later) {
  return hosts_that_lag(first, 0.7, [&](const auto& suspects, const auto& witnesses) {
    HostSpeeds timed = later;
    for (int host = 0; host < std::ssize(timed.running); ++host)
      if (!suspects.contains(host) && !witnesses.contains(host))
        timed.bytes_per_s[host] = timed.running[host] = 0;
    return timed;
  });
}

TEST(HostLags, ASpellThatSlowsAllIsBlamedOnNone) {
  EXPECT_THAT(lags_of(copying({8, 8, 8, 8, 4}), copying({4, 4, 4, 4, 4})), IsEmpty());
  EXPECT_THAT(lags_of({{8, 8, 8}, {1, 1, 0.5}}, {{8, 8, 8}, {0.5, 0.5, 0.5}}), IsEmpty());
}

TEST(HostLags, ASlowHostIsNamedThoughAllSpeedUp) {
  const auto lags = lags_of(copying({4, 2, 4, 4, 4}), copying({8, 4.8, 8, 8, 8}));
  ASSERT_THAT(lags, ElementsAre(Key(1)));
  EXPECT_DOUBLE_EQ(lags.at(1).bytes_per_s.share(), 0.6);
}

TEST(HostLags, AHostThatIsKeptFromRunningIsNamedWhateverItsRate) {
  const HostSpeeds speeds{{8, 8, 8}, {1, 0.5, 1}};
  EXPECT_THAT(lags_of(speeds, speeds), ElementsAre(Key(1)));
}

TEST(HostLags, HostsThatBarelyPassedClearNobody) {
  const HostSpeeds speeds = copying({7.1, 7.1, 7.1, 6, 10, 10, 10, 10, 10});
  EXPECT_THAT(lags_of(speeds, speeds), ElementsAre(Key(3)));
}

}  // namespace
}  // namespace crosstalk
