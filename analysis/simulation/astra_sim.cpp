#include "analysis/simulation/chakra_trace.hpp"
#include "analysis/simulation/ns3_output.hpp"
#include "analysis/simulation/ns3_settings.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr std::string_view system_settings = R"({
  "scheduling-policy": "FIFO", "endpoint-delay": 0, "active-chunks-per-dimension": 1,
  "preferred-dataset-splits": 1, "all-reduce-implementation": ["ring"],
  "all-gather-implementation": ["ring"], "reduce-scatter-implementation": ["ring"],
  "all-to-all-implementation": ["ring"], "collective-optimization": "baseline",
  "local-mem-bw": 1600, "boost-mode": 0, "roofline-enabled": 0
}
)";

constexpr std::string_view common_flags =
    "--workload-configuration=trace --system-configuration=system.json "
    "--remote-memory-configuration=memory.json";

/// What its back ends share. Gives the messages of an iteration, by pair of ranks.
std::vector<CaseKey::Flow> write_workload(CaseExport& out) {
  std::vector<CaseKey::Flow> flows;
  for (int rank = 0; rank < std::ssize(out.sim.ranks); ++rank) {
    const std::vector<Operation> operations = out.operations(rank);
    if constexpr (CROSSTALK_HAS_PROTOBUF == 0)
      throw InputError(
          "this program was built without protobuf; install libprotobuf-dev and protobuf-compiler, "
          "and build again");
    else
      out.append(fmt::format("trace.{}.et", rank), chakra_trace(out.sim, rank, operations));
    std::map<int, int> counts;
    for (const Operation& each : operations)
      if (each.is_send) ++counts[each.peer];
    for (const auto& [peer, count] : counts)
      flows.push_back(
          {.source = rank, .destination = peer, .job = out.sim.ranks[rank].job, .count = count});
  }
  out.key.seconds_per_unit = 1e-9;
  out.append("system.json", system_settings);
  out.append("memory.json", "{\"memory-type\": \"NO_MEMORY_EXPANSION\"}\n");
  out.limits.emplace("A rank has one send in flight, and a signal is one byte.");
  return flows;
}

std::string write_astra_sim(CaseExport& out) {
  write_workload(out);
  // What it calls GB/s is 2^30 bytes a second.
  out.append(
      "network.yml",
      fmt::format(
          "topology: [ Switch ]\nnpus_count: [ {} ]\nbandwidth: [ {:.9f} ]\nlatency: [ {:.3f} ]\n",
          out.sim.ranks.size(),
          out.one_host_rate().bytes_per_second() * out.model.efficiency / gibibyte,
          out.model.link_latency_s * 1e9));
  out.limits.insert(
      {"Its analytical network is one switch, which takes in a whole message before it passes it "
       "on.",
       "It gives only totals, so only means are scored."});
  return fmt::format(
      "\"${{ASTRA_SIM:-AstraSim_Analytical_Congestion_Aware}}\" {} "
      "--network-configuration=network.yml >output.txt",
      common_flags);
}

std::string write_astra_sim_ns3(CaseExport& out) {
  constexpr double most_added_share = 0.1;
  const SimCase& sim = out.sim;
  if (sim.has_shared_nics())
    throw InputError("ASTRA-sim gives each rank a NIC of its own, and some ranks share one");
  out.key.flows = write_workload(out);
  Ns3Options options{.keeps_latency_short = true};
  for (const SimRank& rank : sim.ranks) options.nics.push_back(rank.nic);
  options.has_nvswitches = std::ranges::any_of(out.key.flows, [&](const CaseKey::Flow& flow) {
    return sim.ranks[flow.source].host == sim.ranks[flow.destination].host;
  });
  const Ns3Network network(out, options);
  write_ns3_settings(out, network);
  out.append("flow.txt", "0\n");
  out.append("dimensions.json", fmt::format("{{\"logical-dims\": [\"{}\"]}}\n", sim.ranks.size()));
  for (const SimJob& each : sim.jobs)
    if (each.job->pattern->rounds(each.job->workload) * Model::links_in_a_step *
            network.added_latency_s() >
        most_added_share * each.period_s)
      out.need(Feature::short_latency);
  out.limits.emplace("Each message has a new QP, so DCQCN starts it at the line rate.");
  return fmt::format(
      "NS_GLOBAL_VALUE=RngRun={} \"${{ASTRA_SIM_NS3:-AstraSimNetwork}}\" {} "
      "--network-configuration=config.txt --logical-topology-configuration=dimensions.json "
      ">output.txt",
      out.random_seed(), common_flags);
}

std::vector<JobOutput> read_astra_sim_ns3(const std::filesystem::path& folder, const CaseKey& key) {
  FlowsByPair reported;
  for (const Ns3Completion& each : read_ns3_completions(folder)) {
    FlowTimes& times = reported[{each.source, each.destination}];
    times.starts.push_back(each.start_ns);
    times.ends.push_back(each.start_ns + each.duration_ns);
  }
  std::vector<JobOutput> outputs = iterations_of(reported, key, folder / "fct.txt");
  count_ns3_pauses(folder, key, outputs);
  return outputs;
}

std::vector<JobOutput> read_astra_sim(const std::filesystem::path& folder, const CaseKey& key) {
  const std::string text = read_output(folder / "output.txt");
  std::map<std::int64_t, double> ends;
  for (const auto line : split(text, '\n')) {
    const auto said = words(line.substr(std::min(line.find("sys["), line.size())));
    if (said.size() > 3 && said[1] == "finished," && to_real(said[2]))
      ends[to_integer(said[0].substr(4, said[0].size() - 5)).value_or(-1)] = *to_real(said[2]);
  }
  return totals_of(ends, key, folder / "output.txt");
}

}  // namespace

const Simulator astra_sim{.name = "astra-sim",
                          .holds = {Feature::compute, Feature::overlap, Feature::order},
                          .bytes_per_message = 220,
                          .write = write_astra_sim,
                          .read = read_astra_sim};

const Simulator astra_sim_ns3{.name = "astra-sim-ns3",
                              .holds = {Feature::compute, Feature::overlap, Feature::order,
                                        Feature::in_host, Feature::shared_links},
                              .bytes_per_message = 220,
                              .drop_line = ns3_drop_line,
                              .write = write_astra_sim_ns3,
                              .read = read_astra_sim_ns3};

}  // namespace crosstalk
