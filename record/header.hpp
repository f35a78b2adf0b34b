#pragma once

#include <algorithm>
#include <filesystem>
#include <vector>

#include "record/detail_rows.hpp"
#include "record/fabric_rows.hpp"
#include "record/rows.hpp"
#include "record/verdict_rows.hpp"

namespace crosstalk {

/// The key in /about of an acceptance's one-line verdict.
inline constexpr const char* verdict_key = "verdict";

/// All that is known before the first phase.
struct RecordHeader {
  std::int64_t planned_phases = 0;
  bool emulated = false;
  std::vector<AboutRow> about;
  std::vector<InputRow> inputs;
  std::vector<RankRow> ranks;
  std::vector<ArmRow> arms;
  std::vector<JobRow> jobs;
  std::vector<CounterRow> counters;
  std::vector<NoteRow> notes;
  std::vector<PairRow> pairs;
  std::vector<DimensionRow> dimensions;
  std::vector<StepRow> steps;
  std::vector<StepStreamRow> step_streams;
  std::vector<StepOpRow> step_ops;
  std::vector<CommunicatorRow> communicators;
  FabricTables graph;
  VerdictTables verdict;

  [[nodiscard]] std::string fact(std::string_view key) const {
    const auto found = std::ranges::find(about, key, &AboutRow::key);
    return found == about.end() ? "" : found->value;
  }

  template <class Header, class Visit>
  static void for_each_table(Header& header, Visit visit) {
    auto& verdict = header.verdict;
    const auto visit_all = [&](auto&... tables) { (visit(tables), ...); };
    visit_all(header.about, header.inputs, header.ranks, header.arms, header.jobs, header.counters,
              header.notes, header.pairs, header.dimensions, header.steps, header.step_streams,
              header.step_ops, header.communicators, header.graph.fabrics);
    std::apply(visit_all, FabricTables::parts_of(header.graph));
    visit_all(verdict.totals, verdict.untested, verdict.hosts, verdict.nics, verdict.links,
              verdict.parts);
  }
};

/// Where an unfinished run keeps its phases.
inline std::filesystem::path parts_folder(const std::filesystem::path& record) {
  return record.string() + ".parts";
}

inline std::filesystem::path part_path(const std::filesystem::path& record, std::int64_t phase) {
  return parts_folder(record) / ("phase-" + std::to_string(phase) + ".h5");
}

}  // namespace crosstalk
