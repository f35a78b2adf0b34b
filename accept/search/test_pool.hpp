#pragma once

#include "accept/search/localiser.hpp"
#include "accept/context.hpp"

namespace crosstalk {

/// One stream on one path.
struct Leg {
  RankPair pair;
  int entropy_index = 0;
  Path path;  ///< with a group for each stretch that is not known
  bool is_known = false;
  std::optional<Rate> line_rate;
};

/// The tests that an acceptance can choose from.
struct TestPool {
  std::vector<PathTest> tests;
  std::vector<std::vector<Leg>> legs;  ///< of each test
  std::map<int, int> groups;           ///< as `Localiser` takes them
};

/// A test of one stream for each known path, and for several draws where paths are not known.
TestPool single_streams(AcceptContext& context, const Discovery& found);

/// For each link that is faster than a host's, tests of enough `sound` streams to fill it.
TestPool bundled_streams(const AcceptContext& context, const std::vector<Leg>& sound);

/// Whether one stream at a host's rate leaves much of the link unused.
bool outruns_hosts(const AcceptContext& context, int link);

/// Runs some of the pool's tests at once, and notes them in the verdict under `name`. Gives each
/// one's share of its line rate, or its bits a second where that is not known.
std::vector<double> run_tests(AcceptContext& context, Prober& prober, const TestPool& pool,
                              const std::vector<int>& tests, const char* name);

/// Fails the verdict where more tests were slow than could be followed up.
void require_settled(AcceptContext& context, const Localiser& localiser);

}  // namespace crosstalk
