#include "bench/run/describe_run.hpp"

#include <fmt/chrono.h>

#include "analysis/stats/recorded_fabric.hpp"
#include "analysis/stats/recorded_jobs.hpp"
#include "bench/host/machine.hpp"
#include "core/csv.hpp"
#include "core/files.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "record/notes.hpp"

namespace crosstalk {
namespace {

/// Whole names only: a prefix such as OMPI_ or SLURM_ would let keys and tokens into the record.
constexpr auto recorded_variables = std::to_array<const char*>(
    {"SLURM_JOB_ID", "SLURM_CLUSTER_NAME", "SLURM_JOB_PARTITION", "OMPI_MCA_pml", "OMPI_MCA_btl",
     "OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_coll", "OMPI_MCA_coll_tuned_allreduce_algorithm",
     "OMPI_MCA_mpi_yield_when_idle", "UCX_TLS", "UCX_NET_DEVICES", "UCX_IB_TRAFFIC_CLASS",
     "UCX_IB_SL", "UCX_IB_GID_INDEX", "FI_PROVIDER"});

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return std::string(split(text.data(), '\n').front());
}

std::vector<AboutRow> facts_of(const RankContext& context, const Plan& plan,
                               const Conditions& conditions, const std::string& command) {
  std::vector<AboutRow> facts = launch_facts(context.inventory, command);
  facts.push_back({"fabric", context.cluster.fabric_description});
  facts.push_back({"seed", std::to_string(plan.seed)});
  facts.push_back({"trials", std::to_string(plan.trials)});
  facts.push_back({"ip_mtu", std::to_string(conditions.ip_mtu)});
  if (conditions.has_rdma) facts.push_back({"rdma_mtu", std::to_string(conditions.rdma_mtu)});
  if (const auto rate = context.cluster.link_rate)
    facts.push_back({"link_rate_bps", fmt::format("{:.0f}", rate->bits_per_second)});

  for (const char* name : recorded_variables)
    if (const auto value = environment_value(name))
      facts.push_back({fmt::format("env.{}", name), *value});
  for (const auto& [name, value] : context.inventory.settings().of_nccl())
    facts.push_back({"env." + name, value});
  return facts;
}

JobRow row_of(const Job& job, int arm) {
  JobRow row{.arm = arm,
             .name = job.name,
             .pattern = std::string(job.pattern->name),
             .size = static_cast<std::int64_t>(job.workload.size),
             .ranks = format_rank_list(job.ranks),
             .compute_ns = job.compute.count(),
             .jitter_ns = job.jitter.count(),
             .background = job.background,
             .reduce = job.reduce,
             .transport = job.transport.traits.name,
             .paths = std::string(name_of(job.transport.paths)),
             .memory = std::string(name_of(job.transport.memory)),
             .flows = job.transport.flows,
             .traffic_class = job.transport.traffic_class,
             .service_level = job.transport.service_level,
             .work = job.work(),
             .placement = job.placement,
             .routing = job.rails ? "rail" : "direct",
             .gpus = job.gpus,
             .qps = job.transport.qps,
             .in_host = job.skips_in_host() ? "skip" : "copy",
             .protocol = std::string(name_of(job.transport.traits.protocol))};
  if (const auto& graph = job.workload.graph) {
    row.step_compute_ns = graph->compute().count();
    row.step_ideal_ns = graph->ideal_length().count();
  }
  if (job.pattern->bus_factor != nullptr)
    row.bus_factor = job.pattern->bus_factor(job.workload.ranks);
  return row;
}

std::string link_loads_csv(const LinkLoads& links, const Fabric& fabric) {
  std::map<int, std::array<double, 2>> bytes_by_link;
  for (const LinkLoad& load : links.loads)
    bytes_by_link[load.direction.link()].at(load.direction.is_up() ? 0 : 1) = load.bytes;
  std::string text = "link,name,up_bytes,down_bytes\n";
  for (const auto& [link, bytes] : bytes_by_link)
    text += fmt::format("{},{},{:.0f},{:.0f}\n", link, csv_text_cell(fabric.link_name(link)),
                        bytes[0], bytes[1]);
  return text;
}

void add_forecast(JobRow& row, const JobForecast& forecast, const Fabric* fabric) {
  if (forecast.in_host_rate) {
    row.in_host_rate_bps = forecast.in_host_rate->bits_per_second;
    row.host_copy_limited = forecast.host_copy_limited || forecast.copy_launch_limited;
  }
  row.forwarding_skipped = forecast.skips_forwarding;
  if (forecast.expected) {
    row.expected_alone_s = forecast.expected->alone_s;
    row.expected_together_s = forecast.expected->together_s;
  } else {
    row.expected_absent_because = forecast.absent_because;
  }
  if (!forecast.footprint) return;
  if (forecast.critical_path_s > 0) {
    row.line_rate_s = forecast.critical_path_s;
    row.roofline_s = forecast.roofline_s;
  }
  row.nics_loaded = forecast.footprint->nics_loaded;
  row.bytes_leaving_host = static_cast<std::int64_t>(forecast.footprint->host.bytes);
  if (fabric == nullptr) return;
  row.bytes_leaving_leaf = static_cast<std::int64_t>(forecast.footprint->leaf.bytes);
  row.bytes_leaving_pod = static_cast<std::int64_t>(forecast.footprint->pod.bytes);
  row.paths_known = forecast.links.paths_known;
  row.link_loads = link_loads_csv(forecast.links, *fabric);
}

ArmRow row_of(const Arm& arm) {
  const Timing& timing = arm.timing;
  return {.name = arm.name,
          .duration_ns = timing.duration.count(),
          .warmup_ns = timing.warmup.count(),
          .timeout_ns = timing.timeout.count(),
          .counter_interval_ns = timing.counter_interval.count(),
          .min_iterations = timing.min_iterations,
          .max_samples = timing.max_samples,
          .wait = std::string(name_of(timing.waiting))};
}

}  // namespace

std::vector<AboutRow> launch_facts(const HostInventory& inventory, const std::string& command) {
  return {{"crosstalk_version", CROSSTALK_VERSION},
          {"mpi_version", mpi_version()},
          {"kernel_version", inventory.kernel()},
          {"compiler_version", __VERSION__},
          {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
          {"command", command}};
}

RecordHeader describe_run(const RankContext& context, const Plan& plan,
                          const Conditions& conditions, const Forecast& forecast,
                          const Inputs& inputs, const std::string& command) {
  RecordHeader header{.planned_phases = std::ssize(plan.phases),
                      .emulated = context.cluster.emulated,
                      .about = facts_of(context, plan, conditions, command),
                      .ranks = context.cluster.rank_rows};
  if (context.cluster.fabric) record_fabric(header, *context.cluster.fabric);
  for (const auto& [name, contents] : inputs.files()) header.inputs.push_back({name, contents});
  for (int arm = 0; arm < std::ssize(plan.arms); ++arm) {
    header.arms.push_back(row_of(plan.arms[arm]));
    for (std::size_t job = 0; job < plan.arms[arm].jobs.size(); ++job) {
      record_dimensions(header, static_cast<int>(header.jobs.size()),
                        plan.arms[arm].jobs[job].workload);
      if (const auto& graph = plan.arms[arm].jobs[job].workload.graph)
        record_graph(header, static_cast<int>(header.jobs.size()), *graph);
      JobRow& row = header.jobs.emplace_back(row_of(plan.arms[arm].jobs[job], arm));
      add_forecast(row, forecast.arms[arm].jobs[job], context.cluster.fabric.get());
    }
  }
  for (const Finding& note : plan.notes) header.notes.push_back(note_of(note));
  return header;
}

}  // namespace crosstalk
