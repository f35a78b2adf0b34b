#include "analysis/simulation/experiment.hpp"

#include <algorithm>

#include "analysis/stats/recorded_fabric.hpp"
#include "analysis/stats/recorded_jobs.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "patterns/matrix_file.hpp"
#include "patterns/rail_routing.hpp"
#include "plan/resolve_transport.hpp"
#include "topology/fabric_match.hpp"
#include "topology/formats/fabric_source.hpp"

namespace crosstalk {
namespace {

Cluster cluster_of(const RecordHeader& header, const std::string& description) {
  auto fabric =
      description.empty() ? recorded_fabric(header) : load_fabric(description, read_text_file);
  if (!fabric)
    throw InputError("the run was given no fabric, and a simulator needs one; add --fabric");
  Cluster cluster{.link_rate = fabric->slowest_host_link()};
  std::map<std::string, int> hosts;
  std::vector<LaunchedRank> launched;
  for (const RankRow& rank : header.ranks) {
    const auto [entry, is_new] = hosts.try_emplace(rank.host, hosts.size());
    if (is_new) cluster.hosts.push_back(rank.host);
    cluster.host_of_rank.push_back(entry->second);
    launched.push_back({rank.host, rank.nic_label()});
    if (description.empty() && rank.fabric_nic >= 0 && rank.fabric_nic < fabric->nic_count())
      cluster.nic_of_rank.push_back(*rank.fabric_nic);
  }
  if (cluster.nic_of_rank.size() != launched.size())
    cluster.nic_of_rank = match_ranks(*fabric, launched);
  cluster.fabric = std::make_shared<const Fabric>(std::move(*fabric));
  return cluster;
}

/// As much as expected times and paths depend on. Only a library or shared memory hides its flows.
TransportTraits recorded_traits(const JobRow& row) {
  const Protocol protocol = parse_protocol(row.protocol.value_or(""));
  return {.name = row.transport,
          .protocol = protocol,
          .owns_flows = protocol == Protocol::rdma || protocol == Protocol::tcp};
}

void find_matrix(Job& job, const JobRow& row, const RecordHeader& header) {
  for (const InputRow& input : header.inputs) {
    try {
      job.workload.matrix =
          std::make_shared<Matrix>(parse_matrix(input.contents, input.name, job.workload.ranks));
    } catch (const InputError&) {
      continue;  // it is the scenario, the fabric or another job's
    }
    if (job.work() == row.work) return;
  }
}

/// The job as the record has it. Nothing is planned again.
Job job_of(const RecordReader& record, const Measurements& run, int job_row,
           const Experiment& experiment) {
  const JobRow& row = run.header.jobs[job_row];
  const std::vector<int>& ranks = run.job_ranks[job_row];
  const Cluster& cluster = experiment.cluster;
  record.require(ranks.size() > 1 && row.size > 0 && std::cmp_less_equal(row.size, largest_size) &&
                     row.flows >= 1 && row.flows <= 128 && row.qps.value_or(1) >= 1 &&
                     row.qps <= 32,
                 "a job is impossible");
  Job job{
      .name = row.name,
      .pattern = &find_pattern(row.pattern),
      .workload = {.ranks = static_cast<int>(ranks.size()),
                   .size = static_cast<Bytes>(row.size),
                   .seed = Seed(experiment.plan.seed).with(row.name),
                   .dimensions = recorded_dimensions(run.header, job_row),
                   .graph = recorded_graph(run.header, job_row, static_cast<int>(ranks.size()))},
      .ranks = ranks,
      .compute = Duration(row.compute_ns),
      .jitter = Duration(row.jitter_ns),
      .background = row.background,
      .reduce = row.reduce,
      .transport = {.traits = recorded_traits(row),
                    .paths = parse_paths(row.paths),
                    .flows = row.flows,
                    .traffic_class = row.traffic_class,
                    .service_level = row.service_level,
                    .qps = row.qps.value_or(1)},
      .gpus = row.gpus.value_or(1)};
  // Records without the column were made with many copies from any memory.
  job.workload.has_few_copies = row.in_host && row.memory != name_of(Memory::host);
  if (row.skips_in_host()) job.skip_in_host(cluster.host_of_rank);
  const Sizing sizing = job.pattern->sizing;
  if (sizing == Sizing::matrix) find_matrix(job, row, record.header());
  if (job.pattern->needs_equal_hosts)
    job.workload.rails =
        static_cast<int>(std::ranges::count(ranks, cluster.host_of_rank[ranks[0]],
                                            [&](int rank) { return cluster.host_of_rank[rank]; }));
  std::int64_t grid = 1;
  for (const Dimension& dimension : job.workload.dimensions)
    grid = std::min<std::int64_t>(grid * dimension.degree, INT32_MAX);
  record.require(job.work() == row.work &&
                     (sizing != Sizing::training_model || grid == job.workload.ranks) &&
                     (sizing != Sizing::matrix || job.workload.matrix) &&
                     (!job.pattern->needs_graph() || job.has_graph()),
                 "a job's settings do not match its /jobs/work");
  if (row.routing != "rail") return job;
  std::vector<RailMap::Spot> spots;
  spots.reserve(ranks.size());
  for (const int rank : ranks)
    spots.push_back(
        {cluster.host_of_rank[rank], cluster.fabric->rail_of(cluster.nic_of_rank[rank])});
  job.rails = std::make_shared<RailMap>(std::move(spots));
  return job;
}

void add_phases(const RecordReader& record, const Measurements& run, Experiment& experiment) {
  Plan& plan = experiment.plan;
  for (std::size_t index = 0; index < run.phases.size(); ++index) {
    const PhaseRow& phase = run.phases[index];
    const int first_row = plan.job_row(phase.arm, 0);
    record.require(
        !phase.job || (*phase.job >= first_row && *phase.job < plan.job_row(phase.arm + 1, 0)),
        "a phase has another arm's job");
    plan.phases.push_back(
        {phase.arm, phase.trial, phase.job ? std::optional(*phase.job - first_row) : std::nullopt});
    for (const auto& [job, trial] : run.trials[index]) {
      if (!phase.job)
        experiment.start_offsets[{phase.arm, phase.trial}][job - first_row] =
            Duration(trial.window.start_offset_ns);
      if (trial.has_mean() && trial.mean_s > 0)
        experiment.mean_times_s[{index, job - first_row}] = trial.mean_s;
      const auto& counters = trial.counters;
      const auto grew = [&](const char* meaning) {
        return counters.contains(meaning) && counters.at(meaning).count > 0;
      };
      for (const char* meaning : {"pause_frames_in", "transmit_wait"})
        experiment.counts_pauses |= counters.contains(meaning) && counters.at(meaning).count;
      experiment.saw_pauses |= grew("pause_frames_in") || grew("transmit_wait");
      experiment.saw_marks |= grew("cnps_handled") || grew("ecn_marks_in");
    }
  }
  record.scan<PathRow>([&](const PathRow& row) {
    if (row.links)
      experiment.paths[{run.phases[row.phase].arm, run.phases[row.phase].trial}]
                      [{row.source, row.destination, row.flow}] = *row.links;
  });
}

}  // namespace

Experiment experiment_of(const RecordReader& record, const std::string& fabric) {
  const Measurements run = read_measurements(record);
  const RecordHeader& header = run.header;
  Experiment experiment{.cluster = cluster_of(header, fabric),
                        .run_id = record.run_id(),
                        .is_emulated = header.emulated};
  experiment.plan.seed = to_integer(header.fact("seed")).value_or(1);
  for (const ArmRow& arm : header.arms) experiment.plan.arms.push_back({.name = arm.name});
  for (std::size_t index = 0; index < header.jobs.size(); ++index) {
    const JobRow& row = header.jobs[index];
    experiment.plan.arms[row.arm].jobs.push_back(
        job_of(record, run, static_cast<int>(index), experiment));
    experiment.conditions.in_host_rates.push_back(
        row.in_host_rate_bps ? std::optional(Rate{*row.in_host_rate_bps}) : std::nullopt);
  }
  for (const Arm& arm : experiment.plan.arms)
    record.require(arm.jobs.size() * header.arms.size() == header.jobs.size(),
                   "its arms differ in their jobs");
  Conditions& conditions = experiment.conditions;
  const auto ip_mtu = to_integer(header.fact("ip_mtu"));
  const auto rdma_mtu = to_integer(header.fact("rdma_mtu"));
  experiment.knows_mtu = ip_mtu.has_value();
  conditions.has_rdma = ip_mtu ? rdma_mtu.has_value() : !header.emulated;
  conditions.ip_mtu =
      static_cast<int>(std::clamp<std::int64_t>(ip_mtu.value_or(conditions.ip_mtu), 256, 65536));
  conditions.rdma_mtu =
      static_cast<int>(std::clamp<std::int64_t>(rdma_mtu.value_or(conditions.rdma_mtu), 256, 4096));
  add_phases(record, run, experiment);
  return experiment;
}

}  // namespace crosstalk
