#include "probing/collision_search.hpp"

#include <set>

#include "probing/disjoint_search.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

/// Four pairs over four links. A NIC that ignores its draws hashes anew at each connection.
SearchResult search(Paths policy, bool obeys, std::set<std::uint64_t>& used) {
  std::vector<SearchedPair> pairs;
  for (const int source : {0, 1, 2, 3}) pairs.push_back({source, source + 4, 1, policy});
  int connections = 0;
  const auto measure = [&](const EntropyIndices& entropy_indices) {
    std::multiset<std::uint64_t> links;
    std::vector<std::uint64_t> own;
    for (const SearchedPair& pair : pairs) {
      const FlowKey key{pair.source, pair.destination, 0};
      links.insert(
          own.emplace_back(flow_seed(Seed(obeys ? 1 : ++connections), key,
                                     entropy_indices.contains(key) ? entropy_indices.at(key) : 0)
                               .below(4)));
    }
    used = {links.begin(), links.end()};
    std::vector<double> rates(own.size());
    std::ranges::transform(own, rates.begin(), [&](std::uint64_t link) {
      return 1 / static_cast<double>(links.count(link));
    });
    return rates;
  };
  SearchResult result =
      (policy == Paths::collide ? search_for_collisions : search_for_disjoint_paths)(pairs, Seed(),
                                                                                     measure);
  measure(result.entropy_indices);
  return result;
}

TEST(CollisionSearch, FindsDisjointAndCollidingDrawsAndSeesWhenTheyDoNotLast) {
  std::set<std::uint64_t> used;
  EXPECT_TRUE(search(Paths::disjoint, true, used).is_repeatable);
  EXPECT_EQ(used.size(), 4);
  EXPECT_TRUE(search(Paths::collide, true, used).is_repeatable);
  EXPECT_EQ(used.size(), 1);
  EXPECT_FALSE(search(Paths::collide, false, used).is_repeatable);
}

}  // namespace
}  // namespace crosstalk
