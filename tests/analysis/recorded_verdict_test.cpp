#include "analysis/reports/verdict/recorded_verdict.hpp"

#include <cmath>
#include <functional>

#include "analysis/reports/reports.hpp"
#include "analysis/reports/verdict/verdict_report.hpp"
#include "analysis/round_trip.hpp"
#include "analysis/stats/recorded_fabric.hpp"
#include "core/text.hpp"
#include "record/notes.hpp"
#include "support/helpers.hpp"
#include "topology/generators/generators.hpp"

namespace crosstalk {
namespace {

class RecordedVerdict : public testing::Test {
 protected:
  RecordedVerdict() {
    record_verdict(header, verdict);
    header.notes.push_back(note_of({.code = codes::nic_chosen, .summary = "A later note."}));
  }

  std::string report(std::string (*form)(const Summary&)) {
    const Measurements run = written_and_read(header);
    return form(summarize(run));
  }
  static int occurrences(const std::string& text, std::string_view part) {
    int count = 0;
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
    return count;
  }

  const Verdict verdict{
      .findings = {{codes::gpu_far, Severity::warning, {Subject::of_host("h0")}, "A far GPU."},
                   {codes::slow_link,
                    Severity::error,
                    {Subject::of_link("h1-leaf0", "h1"), Subject::of_link("leaf0-spine0")},
                    "A slow link.",
                    "Check it.",
                    {{"share_of_usual", 1.0 / 3}}}},
      .untested = {"GPU memory, because there is no GPU"},
      .pairs = {{0, 0, 1, "bandwidth", std::nullopt, 1.3e11}, {1, 1, 0, "latency", 2100}},
      .hosts = {"h0", "h1"},
      .nics = {"h0/0", "h1/0"},
      .emulated = true,
      .links = 3,
      .links_covered = 2,
      .rounds = 7,
      .seconds = 12.3456789,
      .usual_rate_bps = 3.9e11,
      .usual_latency_s = 2.1e-6,
      .inferred = generate_fabric("fat-tree:hosts=2,leaves=1,rate=400Gbps"),
      .link_shares = {{"h0-leaf0", 0.98}, {"h1-leaf0", 1.0 / 3}}};
  RecordHeader header = smallest_header();
};

TEST_F(RecordedVerdict, GivesTheSameOutputsAfterTheFile) {
  const RecordHeader read = written_and_read(header).header;
  const Verdict back = recorded_verdict(read).value();
  for (const auto form : {verdict_text, verdict_json, verdict_junit, verdict_prometheus})
    EXPECT_EQ(form(back), form(verdict));
  EXPECT_EQ(verdict_html(back, nullptr), verdict_html(verdict, nullptr));
  EXPECT_THAT(back.hosts_to_drain(), ElementsAre("h1"));
  EXPECT_FALSE(recorded_fabric(read)) << "the traced fabric was not given";
}

TEST_F(RecordedVerdict, KeepsWhatTheLastReleaseWrote) {
  EXPECT_EQ(header.fact("verdict"), verdict.sentence());
  EXPECT_EQ(to_real(header.fact("usual_rate_bps")), verdict.usual_rate_bps);
  EXPECT_EQ(to_real(header.fact("usual_latency_s")), verdict.usual_latency_s);
  EXPECT_EQ(header.pairs.size(), 2);
  EXPECT_EQ(header.notes.at(2).code, "untested");
}

TEST_F(RecordedVerdict, OneThatIsUnfinishedFailsAndKeepsItsParts) {
  Verdict cut = verdict;
  cut.findings = {{codes::incomplete_run, Severity::error, {}, "It stopped."}};
  cut.parts = {{.kind = TestedPart::Kind::link, .name = "a-b", .reason = "late", .rate_bps = 5}};
  record_verdict(header, cut);
  const Verdict back = recorded_verdict(header).value();
  EXPECT_FALSE(back.passed() || back.is_complete());
  EXPECT_EQ(back.sentence(), cut.sentence());
  EXPECT_EQ(back.parts.at(0).reason, "late");
  EXPECT_EQ(back.parts.at(0).rate_bps, 5);
}

TEST_F(RecordedVerdict, BeginsTheReportWhichSaysNothingTwice) {
  EXPECT_THAT(report(text_report), testing::StartsWith(verdict_text(verdict)));
  for (const auto form : {text_report, html_report}) {
    const std::string text = report(form);
    for (const char* part :
         {"A slow link.", "A far GPU.", "Not tested:", "Hosts to drain: h1", "A later note."})
      EXPECT_EQ(occurrences(text, part), 1) << part;
  }
  EXPECT_EQ(occurrences(report(text_report), "FAIL"), 1);
  EXPECT_THAT(report(html_report),
              AllOf(HasSubstr("Bandwidth between NICs"), HasSubstr("The fabric as traced")));
}

TEST_F(RecordedVerdict, IsInTheReportsJsonLineForLine) {
  const std::string own = verdict_json(verdict);
  const std::string reported = report(json_report);
  for (auto line : split(own, '\n')) {
    if (line.ends_with(',')) line.remove_suffix(1);
    EXPECT_THAT(reported, HasSubstr(std::string(line)));
  }
  EXPECT_THAT(reported,
              AllOf(HasSubstr(R"("planned_phases")"), HasSubstr(R"("code": "untested")")));
}

TEST_F(RecordedVerdict, OfTheLastReleaseIsItsSentenceAndNotes) {
  header.verdict = {};
  header.graph = {};
  EXPECT_THAT(report(text_report), AllOf(testing::StartsWith(verdict.sentence()),
                                         HasSubstr("A slow link."), HasSubstr("[untested]")));
  EXPECT_THAT(report(json_report), testing::Not(HasSubstr(R"("passed")")));
}

TEST_F(RecordedVerdict, DamageIsRefused) {
  const std::vector<std::function<void(RecordHeader&)>> damages{
      [](RecordHeader& rows) { rows.pairs[0].source = 2; },
      [](RecordHeader& rows) { rows.pairs[0].destination = -1; },
      [](RecordHeader& rows) { rows.pairs[0].rate_bps = NAN; },
      [](RecordHeader& rows) { rows.verdict.nics.clear(); },
      [](RecordHeader& rows) { rows.verdict.totals[0].findings = 5; },
      [](RecordHeader& rows) { rows.verdict.totals[0].findings = 1; },
      [](RecordHeader& rows) { rows.verdict.totals.emplace_back(); },
      [](RecordHeader& rows) { rows.graph.links[0].upper = 3; }};
  for (const auto& damage : damages) {
    RecordHeader damaged = header;
    damage(damaged);
    EXPECT_THAT(refusal([&] { recorded_verdict(damaged); }), HasSubstr("damaged"));
  }
}

}  // namespace

}  // namespace crosstalk
