#include "topology/fabric_diff.hpp"

#include "support/helpers.hpp"
#include "topology/generators/generators.hpp"

namespace crosstalk {
namespace {

TEST(FabricDiff, NamesMovedMissingAndSlowCablesWhateverTheSwitchesAreCalled) {
  const Fabric blueprint = generate_fabric("fat-tree:hosts=8,leaves=2,spines=2,rate=400Gbps");
  Fabric seen = blueprint;
  for (Fabric::Switch& one : seen.switches) one.name = "S-" + one.name;
  std::swap(seen.links[1].lower, seen.links[5].lower);
  seen.links[2].rate = Rate{200e9};
  seen.links.pop_back();
  std::vector<std::string> found;
  for (const Finding& finding : diff_fabrics(blueprint, seen))
    found.push_back(finding.code + ' ' + finding.subjects.at(0) + ": " + finding.summary);
  EXPECT_THAT(found, testing::UnorderedElementsAre(
                         "miswired h1: h1 is cabled to S-leaf1, and belongs on S-leaf0.",
                         HasSubstr("miswired h5"), HasSubstr("slow-link h2-leaf0"),
                         HasSubstr("link-down leaf1-spine1")));
}

}  // namespace
}  // namespace crosstalk
