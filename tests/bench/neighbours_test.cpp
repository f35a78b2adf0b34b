#include "bench/host/neighbours.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(Neighbours, OnlyPeersInTheInterfacesSubnetsTakeAnEntry) {
  const std::set<std::string> peers{"127.0.0.2", "127.9.9.9", "192.0.2.1", "::1", ""};
  EXPECT_EQ(count_on_link("lo", peers), 2);
  EXPECT_EQ(count_on_link("absent0", peers), 0);
}

}  // namespace
}  // namespace crosstalk
