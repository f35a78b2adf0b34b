#include "bench/run/resume.hpp"

#include "core/error.hpp"

namespace crosstalk {

void check_resumable(const RecordReader& record, const RecordHeader& planned) {
  const std::string path = record.path().string();
  if (record.complete()) throw InputError("{} is finished, so there is nothing to resume", path);
  const RecordHeader& begun = record.header();
  const auto require = [&](bool is_same, std::string_view what) {
    if (!is_same)
      throw InputError(
          "{} was started with different {}; launch it as before, with --resume added to `{}`",
          path, what, begun.fact("command"));
  };
  const auto require_same = [&](auto RecordHeader::*table, std::string_view what, auto key) {
    require(std::ranges::equal(begun.*table, planned.*table, {}, key, key), what);
  };
  require_same(&RecordHeader::ranks, "hosts or NICs", [](const RankRow& row) {
    return std::tie(row.host, row.nic, row.rdma_device, row.rdma_port);
  });
  require_same(&RecordHeader::inputs, "files",
               [](const InputRow& row) { return std::tie(row.name, row.contents); });
  require_same(&RecordHeader::arms, "arms or timings", [](const ArmRow& row) {
    return std::tie(row.name, row.duration_ns, row.warmup_ns, row.min_iterations, row.max_samples,
                    row.wait);
  });
  require_same(&RecordHeader::jobs, "jobs", [](const JobRow& row) {
    return std::tie(row.name, row.work, row.ranks, row.background, row.transport, row.paths,
                    row.memory, row.flows, row.traffic_class, row.service_level);
  });
  require_same(&RecordHeader::jobs, "qps", [](const JobRow& row) { return row.qps.value_or(1); });
  require_same(&RecordHeader::counters, "counters", [](const CounterRow& row) {
    return std::tie(row.host, row.nic, row.meaning, row.source);
  });
  for (const char* key : {"seed", "trials", "fabric", "crosstalk_version"})
    require(begun.fact(key) == planned.fact(key), fmt::format("settings ({})", key));
}

std::vector<int> skipping_jobs(const RecordReader& record) {
  std::vector<int> rows;
  const std::vector<JobRow>& jobs = record.header().jobs;
  for (int row = 0; row < std::ssize(jobs); ++row)
    if (jobs[row].skips_in_host()) rows.push_back(row);
  return rows;
}

}  // namespace crosstalk
