#include "support/simulated_fabric.hpp"

#include "support/helpers.hpp"
#include "topology/generators/generators.hpp"

namespace crosstalk {
namespace {

using testing::DoubleNear;

constexpr StreamTiming one_second{.window = std::chrono::seconds(1)};

std::vector<double> gigabits_of(SimulatedFabric& fabric, const std::vector<RankPair>& pairs) {
  std::vector<double> rates;
  for (const Reading<Rate>& reading : fabric.stream(pairs, {}, one_second))
    rates.push_back(reading.value.value().bits_per_second / 1e9 / SimulatedFabric::payload_share);
  return rates;
}

TEST(SimulatedFabric, AFlowTakesWhatOthersCannotUse) {
  const auto up = LinkDirection::up;
  EXPECT_THAT(share_max_min({{up(0)}, {up(0), up(1)}, {up(1)}, {up(1)}, {LinkDirection::down(1)}},
                            {10, 10, 6, 5}),
              ElementsAre(8, 2, 2, 2, 5));
}

TEST(SimulatedFabric, HashedFlowsCollideAndAdaptiveOnesShareAllUplinks) {
  const std::string shape = "fat-tree:hosts=8,leaves=2,spines=4,rate=100Gbps";
  const std::vector<RankPair> across{{0, 4}, {1, 5}, {2, 6}, {3, 7}};
  int collided = 0;
  for (int seed = 0; seed < 100; ++seed) {
    SimulatedFabric hashed(generate_fabric(shape), {.noise = 0, .seed = Seed(seed)});
    collided += std::ranges::min(gigabits_of(hashed, across)) < 51 ? 1 : 0;
  }
  EXPECT_NEAR(collided, 91, 8) << "four flows miss each other in 4! of 4^4 hashes";

  SimulatedFabric adaptive(generate_fabric(shape + ",forwarding=adaptive"),
                           {.faults = {"slow:leaf0-spine1=20%"}, .noise = 0});
  EXPECT_THAT(gigabits_of(adaptive, across), testing::Each(DoubleNear(80, 1e-6)));
  EXPECT_THAT(gigabits_of(adaptive, {{0, 4}}), ElementsAre(DoubleNear(100, 1e-6)));
}

TEST(SimulatedFabric, ItsNoiseIsSeededAndItCountsWhatWasDone) {
  const Fabric planned = generate_fabric("fat-tree:hosts=4,leaves=1,rate=100Gbps");
  const auto rate_with = [&](int seed) {
    SimulatedFabric fabric(planned, {.noise = 0.1, .seed = Seed(seed)});
    return gigabits_of(fabric, {{0, 1}}).front();
  };
  EXPECT_EQ(rate_with(1), rate_with(1));
  EXPECT_NE(rate_with(1), rate_with(2));
  EXPECT_NEAR(rate_with(1), 95, 5);

  SimulatedFabric fabric(planned, {.faults = {"down:h3-leaf0"}});
  gigabits_of(fabric, {{0, 1}, {1, 0}});
  const Reading<Duration> reading = fabric.ping({{2, 3}}).front();
  EXPECT_FALSE(reading.value);
  EXPECT_THAT(reading.error, HasSubstr("unreachable"));
  EXPECT_EQ(fabric.rounds, 2);
  EXPECT_EQ(fabric.probes, 3);
  EXPECT_NEAR(seconds(fabric.elapsed), 3, 0.1);
}

}  // namespace

}  // namespace crosstalk
