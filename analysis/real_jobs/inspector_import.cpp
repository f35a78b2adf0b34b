#include "analysis/real_jobs/inspector_import.hpp"

#include <fmt/chrono.h>

#include "analysis/real_jobs/late_ranks.hpp"
#include "analysis/real_jobs/slow_communicators.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "record/notes.hpp"
#include "record/writer.hpp"

namespace crosstalk {
namespace {

std::optional<Finding> find_missing_ranks(const InspectorLog& log) {
  Finding finding{codes::log_ranks_missing, Severity::warning};
  std::string example;
  for (const LoggedCommunicator& communicator : log.communicators) {
    if (std::ssize(communicator.processes) == communicator.row.ranks) continue;
    finding.subjects.push_back(Subject::other(communicator.row.id));
    int rank = 0;
    while (communicator.processes.contains(rank)) ++rank;
    if (example.empty()) example = fmt::format("rank {} of {}", rank, communicator.row.id);
  }
  if (example.empty()) return std::nullopt;
  finding.summary =
      fmt::format("{}: some ranks have no line, such as {}. Times may include the wait for them.",
                  some_of(finding.subjects), example);
  finding.advice =
      "Import every host's logs. A rank that logged nothing may be the root of a hang.";
  return finding;
}

}  // namespace

InspectorLog read_inspector_folder(const std::filesystem::path& path) {
  std::set<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path, error))
    if (const auto ending = entry.path().extension();
        ending == ".log" || ending == ".jsonl" || ending == ".json")
      files.insert(entry.path());
  if (error) throw InputError("cannot read {}: {}", path.string(), error.message());
  if (files.empty())
    throw InputError("{} has no .log file; give the folder that NCCL_INSPECTOR_DUMP_DIR named",
                     path.string());
  InspectorReader reader;
  for (const auto& file : files) reader.read(read_text_file(file), file.string());
  return located(path.string(), [&] { return std::move(reader).finish(); });
}

InspectorLog read_inspector_text(std::string_view text, const std::string& file) {
  InspectorReader reader;
  reader.read(text, file);
  return located(file, [&] { return std::move(reader).finish(); });
}

std::vector<Finding> judge_inspector_log(const InspectorLog& log) {
  std::vector<Finding> findings = find_slow_communicators(log);
  // A slow transfer makes its ranks late for their next call.
  if (std::ranges::none_of(findings,
                           [](const Finding& finding) { return !finding.subjects.empty(); }))
    if (auto late = find_late_hosts(log)) findings.push_back(std::move(*late));
  for (auto finding : {find_ranks_behind(log), find_missing_ranks(log)})
    if (finding) findings.push_back(std::move(*finding));
  for (const auto& [reason, lines] : log.unused_lines)
    findings.push_back({.code = codes::log_rows_skipped,
                        .severity = Severity::warning,
                        .summary = fmt::format("{} of {} lines gave no time. The first is {}: {}.",
                                               lines.first, log.lines, lines.second, reason),
                        .evidence = {{"lines", static_cast<double>(lines.first)}}});
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

void write_inspected(const InspectorLog& log, const std::filesystem::path& path,
                     Existing existing) {
  RecordHeader header;
  header.about = {{observer_key, inspector_observer},
                  {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(
                                                           log.first_line_us / 1'000'000)))}};
  for (const LoggedProcess& process : log.processes) header.ranks.push_back({process.host});
  for (const LoggedCommunicator& communicator : log.communicators)
    header.communicators.push_back(communicator.row);
  for (const Finding& finding : judge_inspector_log(log)) header.notes.push_back(note_of(finding));
  RecordWriter writer(path, std::move(header), existing);
  for (const LoggedCommunicator& communicator : log.communicators)
    writer.append(communicator.calls);
  writer.commit_phase();
  writer.finish();
}

}  // namespace crosstalk
