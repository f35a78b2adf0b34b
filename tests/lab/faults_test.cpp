#include "lab/faults.hpp"

#include "support/helpers.hpp"
#include "topology/formats/fabric_source.hpp"

namespace crosstalk {
namespace {

TEST(LabFaults, AreRefusedWithTheirCause) {
  const Fabric fabric = load_fabric("fat-tree:hosts=4,leaves=2,spines=1,rate=100Mbps", nullptr);
  const auto refusal_of = [&](const std::vector<std::string>& faults) {
    return refusal([&] { apply_faults(fabric, faults); });
  };
  EXPECT_THAT(refusal_of({"mtu:leaf0-spine0=9000"}), HasSubstr("8999"));
  EXPECT_THAT(refusal_of({"mtu:leaf0-spine9=1500"}), HasSubstr("leaf0-spine0"));
  EXPECT_THAT(refusal_of({"freeze:h1"}), HasSubstr("freeze:HOST@START"));
  EXPECT_THAT(refusal_of({"freeze:h1@1s", "slow-host:h1"}), HasSubstr("both slow and frozen"));
  EXPECT_THAT(refusal_of({"ignore-flow-label:h1"}), HasSubstr("every NIC"));
}

}  // namespace
}  // namespace crosstalk
