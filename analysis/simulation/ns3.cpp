#include <algorithm>
#include <numeric>

#include "analysis/simulation/ns3_ecmp.hpp"
#include "analysis/simulation/ns3_output.hpp"
#include "analysis/simulation/ns3_settings.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

/// Its NICs serve their QPs in turn, whatever their classes.
bool mixes_classes_on_a_nic(const SimCase& sim) {
  std::map<int, int> class_on;
  return std::ranges::any_of(sim.connections, [&](const Connection& each) {
    const int own = sim.job_of(each.from).traffic_class;
    return !each.path.empty() &&
           class_on.try_emplace(sim.ranks[each.from].nic, own).first->second != own;
  });
}

/// Each job's queue. Queues 3 to 7 take turns. Queue 0 goes first, but has no PFC and no ECN, so it
/// stands for the higher of two classes only where that cannot queue behind itself.
std::vector<int> queues_of(CaseExport& out) {
  constexpr int usual = 3;
  constexpr int last = 7;
  const SimCase& sim = out.sim;
  std::vector<int> queues;
  queues.reserve(sim.jobs.size());
  for (const SimJob& job : sim.jobs) queues.push_back(std::min(usual + job.traffic_class, last));
  const int lowest = std::ranges::max(sim.jobs, {}, &SimJob::traffic_class).traffic_class;
  if (usual + lowest > last) out.dropped.insert(Feature::classes);
  if (!out.needs.contains(Feature::strict_priority)) return queues;
  const auto is_highest = [&](const Connection& each) {
    return sim.job_of(each.from).traffic_class == 0;
  };
  if (lowest > 1 || !out.model.knows_class_order || mixes_classes_on_a_nic(sim) ||
      !overfilled(sim, out.fabric, is_highest).empty())
    out.dropped.insert(Feature::strict_priority);
  else
    std::ranges::replace(queues, usual, 0);
  return queues;
}

/// Flows cannot wait for each other, so a connection's iterations are one long flow.
void write_flows(CaseExport& out, const Ns3Network& network) {
  const SimCase& sim = out.sim;
  const auto size_of = [&](const Connection& each) {
    return static_cast<double>(each.bytes) * sim.job_of(each.from).iterations;
  };
  std::vector<const Connection*> listed;
  for (const Connection& each : sim.connections) {
    if (sim.ranks[each.from].nic == sim.ranks[each.to].nic)
      out.dropped.insert(Feature::in_host);
    else if (each.bytes > 0)
      listed.push_back(&each);
    out.key.simulated_share = std::min(out.key.simulated_share, largest_message / size_of(each));
  }
  if (out.key.simulated_share < 1)
    out.limits.emplace(
        "A phase's flows are all shortened alike, to 2 GiB at most, and `validate` scales the "
        "times back.");
  std::ranges::stable_sort(listed, {},
                           [&](const Connection* each) { return sim.ranks[each->to].nic; });

  const std::vector<int> queues = queues_of(out);
  Ns3Ecmp ecmp(network);
  std::map<std::pair<int, int>, int> begun;
  std::string text = fmt::format("{}\n", listed.size());
  for (const Connection* each : listed) {
    const std::vector<int> nodes = network.nodes_on(*each);
    const CaseKey::Flow& flow = out.key.flows.emplace_back(
        CaseKey::Flow{nodes.front(), nodes.back(), sim.ranks[each->from].job,
                      static_cast<Bytes>(std::max(size_of(*each) * out.key.simulated_share, 1.0))});
    const auto port =
        ecmp.port_for(nodes, ns3_first_port + begun[{flow.source, flow.destination}]++);
    if (!port) out.dropped.insert(Feature::chosen_paths);
    text += fmt::format("{} {} {} {} {} {}\n", flow.source, flow.destination, queues[flow.job],
                        port.value_or(0), flow.size, ns3_start_s);
  }
  out.append("flow.txt", text);
}

void write_simai_topology(CaseExport& out, Ns3Options options) {
  const int per_host = out.fabric.hosts.front().nic_count;
  if (std::ranges::count(out.fabric.hosts, per_host, &Fabric::Host::nic_count) !=
      out.fabric.host_count())
    return;
  options.has_nvswitches = true;
  const Ns3Network network(out, options);
  out.append(
      "simai-topology.txt",
      fmt::format("{} {} {} {} {} H100\n", network.node_count(), per_host, network.nvswitch_count(),
                  network.node_count() - network.nic_count() - network.nvswitch_count(),
                  network.links().size()) +
          network.switches_and_links());
  out.limits.emplace("SimAI takes simai-topology.txt, and its traffic from a workload of its own.");
}

std::string write_ns3(CaseExport& out) {
  Ns3Options options{.nics = std::vector<int>(out.fabric.nics.size()),
                     .has_nvswitches = out.sim.has_traffic_in_hosts()};
  std::iota(options.nics.begin(), options.nics.end(), 0);
  const Ns3Network network(out, options);
  out.key.seconds_per_unit = 1e-9;
  write_ns3_settings(out, network);
  write_flows(out, network);
  write_simai_topology(out, options);
  out.limits.emplace(
      "Flows have no dependencies: each connection's iterations are one flow, so only means are "
      "scored.");
  return fmt::format("NS_GLOBAL_VALUE=RngRun={} \"${{NS3:-third}}\" config.txt >output.txt",
                     out.random_seed());
}

std::vector<JobOutput> read_ns3(const std::filesystem::path& folder, const CaseKey& key) {
  std::map<std::tuple<int, int, std::int64_t, Bytes>, double> durations;
  for (const Ns3Completion& each : read_ns3_completions(folder))
    durations[{each.source, each.destination, each.source_port, each.size}] =
        each.duration_ns * key.seconds_per_unit / key.simulated_share;
  std::vector<JobOutput> outputs(key.jobs.size());
  std::map<std::pair<int, int>, int> begun;
  for (const CaseKey::Flow& flow : key.flows) {
    const auto found =
        durations.find({flow.source, flow.destination,
                        ns3_first_port + begun[{flow.source, flow.destination}]++, flow.size});
    if (found == durations.end())
      throw InputError("{}: a flow from node {} to node {} never finishes",
                       (folder / "fct.txt").string(), flow.source, flow.destination);
    outputs[flow.job].total = std::max(outputs[flow.job].total, found->second);
  }
  count_ns3_pauses(folder, key, outputs);
  return outputs;
}

}  // namespace

const Simulator ns3{
    .name = "ns3",
    .holds = {Feature::several_flows, Feature::classes, Feature::strict_priority, Feature::ecmp,
              Feature::chosen_paths, Feature::in_host, Feature::shared_links},
    .drop_line = ns3_drop_line,
    .write = write_ns3,
    .read = read_ns3};

}  // namespace crosstalk
