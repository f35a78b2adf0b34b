#include "lab/subnet.hpp"

#include "lab/limits.hpp"
#include "support/helpers.hpp"
#include "topology/formats/fabric_source.hpp"

namespace crosstalk {
namespace {

TEST(LabSubnet, GivesAlignedLidsAndTheLastKeysThatNameAPort) {
  const LabSubnet subnet =
      configure_subnet(load_fabric("rail-only:hosts=2,nics=2,rate=1Gbps", nullptr),
                       {.lmc = "2", .pkeys = {"0x7fff,0x8012", "h1=0x8034", "h1/1=0x7fff"}});
  EXPECT_EQ(subnet.ports.at(3).lid, 16);
  EXPECT_THAT(subnet.ports.at(1).pkeys, ElementsAre(0x7fff, 0x8012));
  EXPECT_THAT(subnet.ports.at(2).pkeys, ElementsAre(0x8034));
  EXPECT_THAT(subnet.ports.at(3).pkeys, ElementsAre(0x7fff));
}

TEST(LabSubnet, IsRefusedWithItsCause) {
  Fabric fabric = load_fabric("fat-tree:hosts=2,leaves=1,rate=1Gbps", nullptr);
  const auto refusal_of = [&](const LabOptions& options) {
    return refusal([&] { configure_subnet(fabric, options); });
  };
  for (const char* keys : {"", "8012", "0x", "0x18012", "0x8012,", "0x80g2"})
    EXPECT_THAT(refusal_of({.pkeys = {keys}}), HasSubstr("not a partition key")) << keys;
  EXPECT_THAT(refusal_of({.pkeys = {"h7=0x8012"}}), HasSubstr("h7"));
  EXPECT_THAT(refusal_of({.lmc = "8"}), HasSubstr("--lmc"));
  fabric.nics[0].lid = 4;
  fabric.nics[1].lid = 6;
  EXPECT_THAT(refusal_of({.lmc = "2"}), HasSubstr("h1 cannot have LID 6"));
  fabric.forwarding = Forwarding::static_routes;
  fabric.switches[0].port_by_lid = {0, 0, 0, 0, 1, 1, 2, 2};
  EXPECT_THAT(refusal_of({.lmc = "0"}), HasSubstr("an LMC of 1"));
  fabric = load_fabric("dual-plane:hosts=2,nics=1,rate=1Gbps", nullptr);
  EXPECT_THAT(refusal_of({}), HasSubstr("several cables"));
  EXPECT_THAT(refusal([] { check_link_layer({.lmc = "1"}, {}); }), HasSubstr("add --infiniband"));
  EXPECT_THAT(refusal([] { check_link_layer({.infiniband = true, .ecn = true}, {}); }),
              HasSubstr("--ecn"));
}

}  // namespace
}  // namespace crosstalk
