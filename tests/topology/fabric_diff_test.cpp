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
  std::vector<Subject> subjects;
  for (const Finding& finding : diff_fabrics(blueprint, seen)) {
    subjects.push_back(finding.subjects.at(0));
    found.push_back(
        fmt::format("{} {}: {}", finding.code.name(), subjects.back().name, finding.summary));
  }
  EXPECT_THAT(
      found,
      testing::UnorderedElementsAre(
          "miswired h1: h1 is cabled to S-leaf1; the fabric file says S-leaf0.",
          HasSubstr("miswired h5"),
          "slow-link h2-leaf0: h2 <-> S-leaf0 runs at 200 Gb/s; the fabric file says 400 Gb/s.",
          HasSubstr("link-down leaf1-spine1")));
  EXPECT_THAT(subjects, testing::UnorderedElementsAre(
                            Subject::of_nic("h1", "h1"), Subject::of_nic("h5", "h5"),
                            Subject::of_link("h2-leaf0", "h2"), Subject::of_link("leaf1-spine1")));
}

TEST(FabricDiff, ANicIsCalledByItsDeviceWhereTheFileHasOne) {
  Fabric planned = generate_fabric("fat-tree:hosts=2,nics=2,leaves=1,rate=400Gbps");
  for (int nic = 0; nic < planned.nic_count(); ++nic)
    planned.nics[nic].device = fmt::format("mlx5_{}", planned.rail_of(nic));
  Fabric seen = planned;
  seen.links[3].rate = Rate{200e9};
  const std::vector<Finding> findings = diff_fabrics(planned, seen);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_THAT(findings[0].summary, HasSubstr("h1 mlx5_1 <-> leaf0 runs at 200 Gb/s"));
  EXPECT_THAT(findings[0].subjects, ElementsAre(Subject::of_link("h1/1-leaf0", "h1")));
}

TEST(FabricDiff, SaysWhereAPlannedRateWasNotObserved) {
  const Fabric planned = generate_fabric("fat-tree:hosts=4,leaves=2,spines=2,rate=400Gbps");
  Fabric seen = planned;
  seen.links[0].rate = seen.links[5].rate = std::nullopt;
  const std::vector<Finding> findings = diff_fabrics(planned, seen);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].code, codes::untested);
  EXPECT_THAT(findings[0].summary, HasSubstr("rate was not compared for 2 cables"));
  EXPECT_THAT(diff_fabrics(seen, planned), testing::IsEmpty());
}

TEST(FabricDiff, ARailThatIsWhollyAbsentIsDownAndHiddenByNoSwitch) {
  const Fabric planned = generate_fabric("rail-only:hosts=4,nics=2,leaves=4,spines=1");
  Fabric seen = generate_fabric("rail-only:hosts=4,nics=1,leaves=2,spines=1");
  seen.switches[1].name = "leaf2";
  std::vector<std::string> down;
  for (const Finding& finding : diff_fabrics(planned, seen)) {
    EXPECT_EQ(finding.code, codes::switch_down) << finding.summary;
    down.push_back(finding.subjects.at(0).name);
  }
  EXPECT_THAT(down, testing::UnorderedElementsAre("leaf1", "leaf3", "spine1"));
}

}  // namespace
}  // namespace crosstalk
