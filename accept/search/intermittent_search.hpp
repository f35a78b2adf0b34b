#pragma once

#include <set>
#include <vector>

#include "accept/search/test_log.hpp"

namespace crosstalk {

/// Links, and the bad readings that they explain.
struct Explanation {
  std::vector<int> links;  ///< several where no reading tells them apart
  std::set<std::size_t> readings;
};

/// The fewest links that explain the readings, which are given by link.
std::vector<Explanation> fewest_links(std::map<int, std::set<std::size_t>> readings_through);

struct IntermittentLink : Explanation {
  int bad_rounds = 0;
  int rounds = 0;
};

/// Follows up every bad reading that `known_faults`, which are links, do not explain. Gives the
/// links whose streams are bad far more often than the others of the same rounds.
std::vector<IntermittentLink> find_intermittent(TestLog& log, const std::set<int>& known_faults);

}  // namespace crosstalk
