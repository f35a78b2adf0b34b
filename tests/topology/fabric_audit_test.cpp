#include "topology/fabric_audit.hpp"

#include "lab/faults.hpp"
#include "support/helpers.hpp"
#include "topology/generators/generators.hpp"

namespace crosstalk {
namespace {

std::vector<std::string> audit_of(const Fabric& fabric) {
  std::vector<std::string> found;
  for (const Finding& finding : audit_fabric(fabric))
    found.push_back(fmt::format("{} {} {}", name_of(finding.severity), finding.code.name(),
                                finding.subjects.front().name));
  return found;
}

TEST(FabricAudit, RegularFabricsHaveNoFinding) {
  for (const char* shape : {"fat-tree:hosts=128,radix=8", "rail-optimized:hosts=48,nics=8,radix=32",
                            "rail-only:hosts=16,nics=4", "dual-plane:hosts=8,nics=2,spines=2",
                            "fat-tree:hosts=8,nics=4,leaves=4,spines=2,uplink=100Gbps"})
    EXPECT_THAT(audit_of(generate_fabric(shape + std::string(",rate=400Gbps"))), testing::IsEmpty())
        << shape;
}

TEST(FabricAudit, NamesSlowLinksMissingUplinksAndWrongRails) {
  const Fabric planned = generate_fabric("rail-optimized:hosts=8,nics=4,spines=4,rate=400Gbps");
  Fabric seen = apply_faults(planned, {"slow:leaf1-spine2=25%", "swap:h5/0,h5/2"}).fabric;
  seen.links.pop_back();
  seen.ports.clear();
  EXPECT_THAT(audit_of(seen), ElementsAre("error slow-link leaf1-spine2", "error link-down leaf3-*",
                                          "error miswired h5/2", "error miswired h5/0"));
  EXPECT_THAT(audit_fabric(seen)[1].summary, HasSubstr("short of cables to spine3"));
}

TEST(FabricAudit, TwoGenerationsOfHostsAreOnlyWarnedOf) {
  Fabric fabric = generate_fabric("fat-tree:hosts=8,leaves=1,rate=400Gbps");
  for (int link = 0; link < 3; ++link) fabric.links[link].rate = Rate{200e9};
  EXPECT_THAT(audit_of(fabric),
              AllOf(testing::SizeIs(3), testing::Each(HasSubstr("warning slow-link"))));
}

}  // namespace
}  // namespace crosstalk
