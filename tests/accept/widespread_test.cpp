#include "accept/search/widespread.hpp"

#include "analysis/reports/verdict/verdict.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(Widespread, ManyFailuresAtOnceDrainNobody) {
  Verdict verdict{.hosts = {"a"}};
  add_unless_widespread(
      verdict.findings,
      std::vector<Finding>(6, {codes::slow_host, Severity::error, {Subject::of_host("a")}}), 8,
      "hosts are slow");
  ASSERT_EQ(verdict.findings.size(), 1);
  EXPECT_EQ(verdict.findings[0].code, codes::fabric_wide);
  EXPECT_FALSE(verdict.passed());
  EXPECT_THAT(verdict.hosts_to_drain(), testing::IsEmpty());
}

TEST(Widespread, OneSettingOnEveryHostDrainsNobodyAndHidesNoOtherFault) {
  Verdict verdict{.hosts = {"a", "b", "c", "d", "e", "f"}};
  std::vector<Subject> all(verdict.hosts.size());
  std::ranges::transform(verdict.hosts, all.begin(), Subject::of_host);
  add_by_code(verdict.findings,
              {{codes::memlock_low, Severity::error, all},
               {codes::config_mismatch, Severity::error, {all[2]}}},
              6);
  EXPECT_THAT(verdict.sentence(), HasSubstr("fabric-wide"));
  EXPECT_THAT(verdict.hosts_to_drain(), ElementsAre("c"));
}

}  // namespace

}  // namespace crosstalk
