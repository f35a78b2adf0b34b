#include "probing/path_search.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(PathSearch, StopsOnceItHasSeenTheKnownPathsUnlessANewOneTurnsUp) {
  RouteSet known;
  int traces = 0;
  const auto search = [&](int first_spine, int spines) {
    traces = 0;
    const auto trace = [&](int index) {
      ++traces;
      return TracedRoute{{"leaf", std::to_string((first_spine + index) % spines), "leaf"}, true};
    };
    return search_paths({{}, 64}, trace, &known).size();
  };
  EXPECT_EQ(search(0, 4), 4);
  EXPECT_GT(traces, 30);
  EXPECT_EQ(search(2, 4), 4);
  EXPECT_EQ(traces, 4);
  EXPECT_EQ(search(3, 6), 6);
  EXPECT_EQ(known.size(), 6);
}

}  // namespace
}  // namespace crosstalk
