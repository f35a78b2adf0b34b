#include "bench/transports/verbs/address_vector.hpp"

#include <set>

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

const TransportOptions hashed{.paths = Paths::hash, .traffic_class = 106, .service_level = 3};

PortAddress infiniband_port(std::uint16_t lid, std::uint8_t lmc, std::uint8_t subnet = 0) {
  return {.gid = {0xfe, 0x80, 0, 0, 0, 0, 0, subnet, static_cast<std::uint8_t>(lid)},
          .lid = lid,
          .lmc = lmc};
}

TEST(AddressVector, OnRoceItHasTheGidTheClassAndALabelForEachEntropyIndex) {
  const LocalPort own{{.is_ethernet = true}, 1, 3};
  const PortAddress remote{.gid = {0x20, 1, 0xd, 0xb8}, .is_ethernet = true};
  std::set<std::uint32_t> labels;
  for (int index = 0; index < 8; ++index) {
    const ibv_ah_attr path = address_vector(own, remote, hashed, {Seed(1), {0, 1, 0}, index});
    EXPECT_EQ(path.is_global, 1);
    EXPECT_THAT(path.grh.dgid.raw, testing::ElementsAreArray(remote.gid));
    EXPECT_EQ(path.grh.sgid_index, 3);
    EXPECT_EQ(path.grh.traffic_class, 106);
    EXPECT_GT(path.grh.hop_limit, 16);
    labels.insert(path.grh.flow_label);
  }
  EXPECT_EQ(labels.size(), 8);
  EXPECT_FALSE(labels.contains(0));
  EXPECT_EQ(address_vector(own, remote, {}, {}).grh.flow_label, 0);
}

TEST(AddressVector, OnInfinibandBothEndsTakeTheSamePathBitsWithinTheSmallerLmc) {
  const PortAddress one = infiniband_port(8, 3);
  const PortAddress other = infiniband_port(16, 2);
  std::set<int> lids;
  for (int index = 0; index < 8; ++index) {
    const ibv_ah_attr there = address_vector({one}, other, hashed, {Seed(1), {0, 1, 0}, index});
    const ibv_ah_attr back = address_vector({other}, one, hashed, {Seed(1), {1, 0, 0}, index});
    EXPECT_EQ(back.dlid, one.lid + there.src_path_bits);
    EXPECT_EQ(there.is_global, 0);
    EXPECT_EQ(there.sl, 3);
    lids.insert(there.dlid);
  }
  EXPECT_THAT(lids, ElementsAre(16, 17, 18, 19));
}

TEST(AddressVector, OnInfinibandAVfOrAnotherSubnetNeedsAGlobalHeader) {
  const PortAddress own = infiniband_port(8, 0);
  EXPECT_EQ(
      address_vector({.address = own, .requires_grh = true}, infiniband_port(9, 0), hashed, {})
          .is_global,
      1);
  EXPECT_EQ(address_vector({own}, infiniband_port(9, 0, 1), hashed, {}).is_global, 1);
}

}  // namespace

}  // namespace crosstalk
