#include "topology/generators/generators.hpp"

#include "support/helpers.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk {
namespace {

std::vector<std::string> next_hops(const Fabric& fabric, int from, int host) {
  std::vector<std::string> names;
  Routes routes(fabric);
  for (const auto& hop : routes.next_hops(from, host)) names.push_back(fabric.node_name(hop.node));
  return names;
}

TEST(FatTree, HostsFillLeavesInOrderAndEverySpineIsAPath) {
  const Fabric fabric =
      generate_fabric("fat-tree:hosts=8,leaves=2,spines=3,rate=200Mbps,uplink=1Gbps");
  ASSERT_EQ(fabric.node_count(), 13);
  ASSERT_EQ(fabric.links.size(), 14);
  EXPECT_EQ(fabric.slowest_host_link(), Rate{200e6});
  EXPECT_EQ(fabric.links.back().rate, Rate{1e9});
  EXPECT_THAT(next_hops(fabric, 3, 0), ElementsAre("leaf0"));
  EXPECT_THAT(next_hops(fabric, 4, 0), ElementsAre("leaf1"));
  EXPECT_THAT(next_hops(fabric, 8, 3), ElementsAre("h3"));
  EXPECT_THAT(next_hops(fabric, 8, 4), ElementsAre("spine0", "spine1", "spine2"));
}

TEST(FatTree, TakesRealHostNames) {
  const Fabric fabric = generate_fabric("fat-tree:hosts=3,names=n[01,03],x,leaves=1,rate=1Gbps");
  EXPECT_EQ(fabric.hosts[1].name, "n03");
  EXPECT_EQ(fabric.hosts[2].name, "x");
}

TEST(FatTree, AFaultyDescriptionIsNamed) {
  const auto complaint = [](const char* text) { return refusal([&] { generate_fabric(text); }); };
  EXPECT_THAT(complaint("fattree:hosts=2"), HasSubstr("did you mean 'fat-tree'"));
  EXPECT_THAT(complaint("fat-tree:hosts=2,leafs=1"), HasSubstr("did you mean 'leaves'"));
  EXPECT_THAT(complaint("fat-tree:hosts=4,leaves=2,rate=1Gbps"), HasSubstr("spines= is missing"));
  EXPECT_THAT(complaint("fat-tree:hosts=2,leaves=1,rate=200"), HasSubstr("rate: '200'"));
  EXPECT_THAT(complaint("fat-tree:hosts=2,leaves=3,spines=1,rate=1Gbps"), HasSubstr("empty"));
  EXPECT_THAT(complaint("fat-tree:hosts=99999999,leaves=1"), HasSubstr("from 1 to"));
}

}  // namespace
}  // namespace crosstalk
