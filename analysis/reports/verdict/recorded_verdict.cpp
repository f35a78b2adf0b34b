#include "analysis/reports/verdict/recorded_verdict.hpp"

#include <fmt/format.h>

#include "analysis/stats/fabric_tables.hpp"
#include "record/damage.hpp"
#include "record/notes.hpp"

namespace crosstalk {
namespace {

bool is_possible_figure(std::optional<double> figure) {
  return !figure || (*figure >= 0 && *figure < 1e24);
}

void check_verdict_rows(const RecordHeader& header) {
  const VerdictTables& tables = header.verdict;
  const VerdictRow& totals = tables.totals.front();
  require_intact(tables.totals.size() == 1, "it has several verdicts");
  require_intact(totals.findings >= 0 && totals.findings <= std::ssize(header.notes),
                 "some of its verdict's findings are missing");
  require_intact(is_possible_figure(totals.seconds) && is_possible_figure(totals.usual_rate_bps) &&
                     is_possible_figure(totals.usual_latency_s),
                 "its verdict has an impossible time or rate");
  constexpr std::int64_t year_3000 = 32'503'680'000;
  require_intact(totals.time_s.value_or(0) >= 0 && totals.time_s.value_or(0) < year_3000,
                 "its verdict has an impossible date");
  for (const PairRow& pair : header.pairs) {
    require_intact(is_row_of(pair.source, tables.nics) && is_row_of(pair.destination, tables.nics),
                   "a tested pair has an unknown NIC");
    require_intact(is_possible_figure(pair.rate_bps), "a tested pair has an impossible rate");
  }
}

VerdictPartRow part_row(const TestedPart& part) {
  return {std::string(name_of(part.kind)),
          part.name,
          std::string(name_of(part.state)),
          part.reason,
          part.lower.device,
          part.lower.port,
          part.upper.device,
          part.upper.port,
          part.tier,
          part.alias,
          part.cable,
          part.rate_bps,
          part.line_rate_bps};
}

template <class Enum>
Enum part_word(std::string_view name) {
  int value = 0;
  while (value < 3 && name_of(static_cast<Enum>(value)) != name) ++value;
  require_intact(value < 3, "a part of its verdict has an unknown kind or state");
  return static_cast<Enum>(value);
}

TestedPart part_of(const VerdictPartRow& row) {
  require_intact(is_possible_figure(row.rate_bps) && is_possible_figure(row.line_rate_bps),
                 "a part of its verdict has an impossible rate");
  return {part_word<TestedPart::Kind>(row.kind),
          row.name,
          part_word<TestedPart::State>(row.state),
          row.reason,
          {row.lower_device, row.lower_port},
          {row.upper_device, row.upper_port},
          row.tier,
          row.alias,
          row.cable,
          row.rate_bps,
          row.line_rate_bps};
}

}  // namespace

void record_verdict(RecordHeader& header, const Verdict& verdict) {
  header.pairs = verdict.pairs;
  header.notes.clear();
  for (const Finding& finding : verdict.findings) header.notes.push_back(note_of(finding));
  header.verdict = {};
  std::erase_if(header.about, [](const AboutRow& fact) {
    return fact.key == verdict_key || fact.key == usual_rate_key || fact.key == usual_latency_key;
  });
  for (const std::string& what : verdict.untested)
    header.notes.push_back(
        note_of({.code = codes::untested, .summary = fmt::format("Not tested: {}.", what)}));
  header.about.push_back({verdict_key, verdict.sentence()});
  if (verdict.usual_rate_bps)
    header.about.push_back({usual_rate_key, fmt::format("{}", *verdict.usual_rate_bps)});
  if (verdict.usual_latency_s)
    header.about.push_back({usual_latency_key, fmt::format("{}", *verdict.usual_latency_s)});

  VerdictTables& tables = header.verdict;
  tables.totals.push_back({.passed = verdict.passed(),
                           .findings = static_cast<int>(verdict.findings.size()),
                           .emulated = verdict.emulated,
                           .links = verdict.links,
                           .links_covered = verdict.links_covered,
                           .rounds = verdict.rounds,
                           .seconds = verdict.seconds,
                           .usual_rate_bps = verdict.usual_rate_bps,
                           .usual_latency_s = verdict.usual_latency_s,
                           .time_s = verdict.time_s});
  for (const TestedPart& part : verdict.parts) tables.parts.push_back(part_row(part));
  for (const std::string& what : verdict.untested) tables.untested.push_back({what});
  for (const std::string& host : verdict.hosts) tables.hosts.push_back({host});
  for (const std::string& nic : verdict.nics) tables.nics.push_back({nic});
  for (const auto& [link, share] : verdict.link_shares) tables.links.push_back({link, share});
  if (verdict.inferred) store_fabric(header.graph, FabricOrigin::traced, *verdict.inferred);
}

std::optional<Verdict> recorded_verdict(const RecordHeader& header) {
  const VerdictTables& tables = header.verdict;
  if (tables.totals.empty()) return std::nullopt;
  check_verdict_rows(header);
  const VerdictRow& totals = tables.totals.front();
  Verdict verdict{.pairs = header.pairs,
                  .emulated = totals.emulated,
                  .links = totals.links,
                  .links_covered = totals.links_covered,
                  .rounds = totals.rounds,
                  .seconds = totals.seconds,
                  .usual_rate_bps = totals.usual_rate_bps,
                  .usual_latency_s = totals.usual_latency_s,
                  .inferred = stored_fabric(header.graph, FabricOrigin::traced),
                  .time_s = totals.time_s};
  for (const VerdictPartRow& row : tables.parts) verdict.parts.push_back(part_of(row));
  for (int row = 0; row < totals.findings; ++row)
    verdict.findings.push_back(finding_of(header.notes[row]));
  // Losing a finding must never turn FAIL into PASS.
  require_intact(verdict.passed() == totals.passed, "its verdict does not match its findings");
  for (const VerdictUntestedRow& row : tables.untested) verdict.untested.push_back(row.what);
  for (const VerdictHostRow& row : tables.hosts) verdict.hosts.push_back(row.name);
  for (const VerdictNicRow& row : tables.nics) verdict.nics.push_back(row.name);
  for (const VerdictLinkRow& row : tables.links) verdict.link_shares[row.name] = row.share;
  return verdict;
}

}  // namespace crosstalk
