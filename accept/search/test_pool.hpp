#pragma once

#include "accept/search/localiser.hpp"
#include "accept/stage.hpp"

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
  std::vector<std::vector<Leg>> legs;   ///< of each test
  std::map<LinkDirection, int> groups;  ///< as `Localiser` takes them

  /// What a test's share is a share of, in bits a second. 1 where the line rate is not known.
  [[nodiscard]] double line_rate_bps(int test) const;
};

/// A test of one stream for each known path, and for several entropy indices where paths are not
/// known. `links` begins as the found paths', and gains the groups and cables of unknown ones.
TestPool single_streams(const StageInput& input, LinkTable& links);

/// For each link that is faster than a host's, tests of enough `healthy` streams to fill it.
TestPool bundled_streams(const StageInput& input, const LinkTable& links,
                         const std::vector<const Leg*>& healthy);

/// Whether one stream at `stream_rate` leaves much of the link unused.
bool outruns_hosts(const AcceptContext& context, std::optional<Rate> stream_rate,
                   const LinkTable& links, int link);

}  // namespace crosstalk
