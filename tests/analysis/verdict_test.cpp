#include "analysis/reports/verdict/verdict_report.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(Verdict, ManyFailuresAtOnceDrainNobody) {
  Verdict verdict{.hosts = {"a"}, .host_of = {{"a", "a"}}};
  add_unless_widespread(verdict,
                        std::vector<Finding>(6, {codes::slow_host, Severity::error, {"a"}}), 8,
                        "hosts are slow");
  ASSERT_EQ(verdict.findings.size(), 1);
  EXPECT_EQ(verdict.findings[0].code, codes::fabric_wide);
  EXPECT_FALSE(verdict.passed());
  EXPECT_THAT(verdict.hosts_to_drain(), testing::IsEmpty());
}

TEST(Verdict, OneSettingOnEveryHostDrainsNobodyAndHidesNoOtherFault) {
  Verdict verdict{.hosts = {"a", "b", "c", "d", "e", "f"}};
  for (const std::string& host : verdict.hosts) verdict.host_of[host] = host;
  add_by_code(verdict, {{codes::memlock_low, Severity::error, verdict.hosts},
                        {codes::config_mismatch, Severity::error, {"c"}}});
  EXPECT_THAT(verdict.sentence(), HasSubstr(codes::fabric_wide));
  EXPECT_THAT(verdict.hosts_to_drain(), ElementsAre("c"));
}

TEST(Verdict, NamesStayText) {
  const std::string name = "<b>\"\\";
  const Verdict verdict{.findings = {{codes::slow_host, Severity::error, {name}, name}},
                        .hosts = {name}};
  EXPECT_THAT(verdict_junit(verdict) + verdict_html(verdict, nullptr),
              testing::Not(HasSubstr("<b>")));
  EXPECT_THAT(verdict_junit(verdict), HasSubstr("name=\"&#60;b&#62;&#34;"));
  EXPECT_THAT(verdict_html(verdict, nullptr), HasSubstr("&#60;b&#62;"));
  EXPECT_THAT(verdict_prometheus(verdict), HasSubstr(R"(subject="<b>\"\\"})"));
}

}  // namespace
}  // namespace crosstalk
