#include "analysis/reports/verdict/verdict_report.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(Verdict, OnlyAnErrorOnAHostsOwnPartDrainsItOrFailsItsTestCase) {
  const Verdict verdict{
      .findings = {{codes::slow_link, Severity::error, {Subject::of_link("c-leaf0", "c")}},
                   {codes::pcie_slow, Severity::error, {Subject::of_nic("a/1", "a")}},
                   {codes::slow_link, Severity::error, {Subject::of_link("leaf0-spine0")}},
                   {codes::gpu_far, Severity::warning, {Subject::of_host("b")}}},
      .hosts = {"a", "b", "c"}};
  EXPECT_THAT(verdict.hosts_to_drain(), ElementsAre("a", "c"));
  EXPECT_THAT(verdict.sentence(), testing::StartsWith("FAIL: c-leaf0 (slow-link)"));
  EXPECT_THAT(
      verdict_junit(verdict),
      AllOf(HasSubstr(R"(failures="3")"), HasSubstr(R"(name="a"><failure)"),
            HasSubstr(R"(name="b"></testcase>)"), HasSubstr(R"(name="the fabric"><failure)")));
}

TEST(Verdict, AnUntestedHostsTestCaseIsSkippedAndDoesNotPass) {
  const Verdict verdict{.findings = {{codes::budget_spent, Severity::error}},
                        .hosts = {"a", "b"},
                        .parts = {{.name = "a", .state = TestedPart::State::healthy},
                                  {.name = "b", .reason = "the budget ran out"},
                                  {.name = "not launched"}}};
  EXPECT_THAT(verdict_junit(verdict),
              AllOf(HasSubstr(R"(tests="3" failures="1" errors="0" skipped="1")"),
                    HasSubstr(R"(name="a"></testcase>)"),
                    HasSubstr(R"(name="b"><skipped message="the budget ran out"/>)")));
}

TEST(Verdict, NamesStayText) {
  const std::string name = "<b>\"\\";
  const Verdict verdict{
      .findings = {{codes::slow_host, Severity::error, {Subject::of_host(name)}, name}},
      .hosts = {name}};
  EXPECT_THAT(verdict_junit(verdict) + verdict_html(verdict, nullptr),
              testing::Not(HasSubstr("<b>")));
  EXPECT_THAT(verdict_junit(verdict), HasSubstr("name=\"&#60;b&#62;&#34;"));
  EXPECT_THAT(verdict_html(verdict, nullptr), HasSubstr("&#60;b&#62;"));
  EXPECT_THAT(verdict_prometheus(verdict), HasSubstr(R"(subject="<b>\"\\"})"));
}

}  // namespace
}  // namespace crosstalk
