#include <algorithm>
#include <charconv>

#include "analysis/simulation/simulator.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// The simulator sets its routes up before this, and its own examples begin here.
constexpr double start_s = 2;

std::string link_line(int one, int other, Rate rate, const Model& model) {
  return fmt::format("{} {} {:.0f}bps {:.0f}ns 0\n", one, other, rate.bits_per_second,
                     model.link_latency_s * 1e9);
}

/// SimAI's variant gives each host an NVSwitch, numbered between the NICs and the switches.
std::string topology_of(const CaseExport& out, bool for_simai) {
  const Fabric& fabric = out.fabric;
  const int added = for_simai ? fabric.host_count() : 0;
  const auto id_of = [&](int node) { return fabric.is_nic(node) ? node : node + added; };
  std::string text = for_simai
                         ? fmt::format("{} {} {} {} {} H100\n", fabric.node_count() + added,
                                       fabric.hosts[0].nic_count, added, fabric.switches.size(),
                                       fabric.links.size() + fabric.nics.size())
                         : fmt::format("{} {} {}\n", fabric.node_count(), fabric.switches.size(),
                                       fabric.links.size());
  for (int id = fabric.nic_count(); id < fabric.node_count() + added; ++id)
    text += fmt::format("{} ", id);
  text += '\n';
  for (int nic = 0; nic < fabric.nic_count() && for_simai; ++nic)
    text += link_line(nic, fabric.nic_count() + fabric.nics[nic].host, out.model.in_host_rate,
                      out.model);
  for (int index = 0; index < std::ssize(fabric.links); ++index) {
    const Fabric::Link& link = fabric.links[index];
    if (link.parallel >= 0 || !link.rate)
      throw InputError(
          "ns-3's loader needs a rate for each link, and keeps one link between two nodes; {} has "
          "none, or a parallel cable",
          fabric.link_name(index));
    text += link_line(id_of(link.lower), id_of(link.upper), *link.rate, out.model);
  }
  return text;
}

/// Flows cannot wait for each other, so a pair's iterations are one long flow.
std::string flows_of(const CaseExport& out) {
  std::map<std::pair<int, int>, CaseKey::Flow> flows;
  for (const SimRank& rank : out.sim.ranks)
    for (const Operation& each : rank.operations) {
      if (!each.is_send || each.size == 0) continue;
      const int to = out.sim.ranks[each.peer].nic;
      flows.try_emplace({rank.nic, to}, CaseKey::Flow{rank.nic, to, rank.job}).first->second.size +=
          each.size * out.sim.jobs[rank.job].iterations;
    }
  std::string text = fmt::format("{}\n", flows.size());
  for (const auto& [ends, flow] : flows) {
    if (flow.size > UINT32_MAX)
      throw InputError(
          "ns-3's loader takes flows under 4 GiB, and one has {}; use fewer --iterations",
          format_size(flow.size));
    text += fmt::format("{} {} 3 100 {} {}\n", flow.source, flow.destination, flow.size, start_s);
    out.key.flows.push_back(flow);
  }
  return text;
}

std::string config_of(const CaseExport& out) {
  std::set<Rate> rates;
  for (const Fabric::Link& link : out.fabric.links) rates.insert(*link.rate);
  const auto for_each_rate = [&](std::string_view name, double value) {
    std::string line = fmt::format("{} {}", name, rates.size());
    for (const Rate rate : rates) line += fmt::format(" {:.0f} {}", rate.bits_per_second, value);
    return line + '\n';
  };
  const Bytes ports =
      2 * out.fabric.links.size() / std::max<std::size_t>(out.fabric.switches.size(), 1);
  return fmt::format(
             "ENABLE_QCN {:d}\nCC_MODE 1\nUSE_DYNAMIC_PFC_THRESHOLD 1\nPACKET_PAYLOAD_SIZE "
             "{}\nBUFFER_SIZE {}\nSIMULATOR_STOP_TIME {:.6f}\n"
             "L2_CHUNK_SIZE 4000\nL2_ACK_INTERVAL 1\nHAS_WIN 0\nENABLE_TRACE 0\nTOPOLOGY_FILE "
             "topology.txt\nFLOW_FILE flow.txt\nTRACE_FILE trace.txt\n"
             "TRACE_OUTPUT_FILE trace.tr\nFCT_OUTPUT_FILE fct.txt\nPFC_OUTPUT_FILE "
             "pfc.txt\nQLEN_MON_FILE qlen.txt\n",
             out.model.ecn, out.model.mtu, std::max<Bytes>(out.model.buffer * ports / mebibyte, 1),
             start_s + 100 * out.sim.horizon_s) +
         for_each_rate("KMIN_MAP", 400) + for_each_rate("KMAX_MAP", 1600) +
         for_each_rate("PMAX_MAP", 0.2);
}

std::string write_ns3(const CaseExport& out) {
  constexpr int most_nodes = 1 << 16;
  const Fabric& fabric = out.fabric;
  if (out.sim.has_traffic_in_hosts())
    throw InputError(
        "ns-3's flows have no path between the NICs of a host other than the fabric; export jobs "
        "with one "
        "rank on each host");
  out.sim.check_flows_differ_by_nics("ns-3");
  if (!out.model.pfc) throw InputError("ns-3's RDMA switches always pause; leave pfc on");
  if (fabric.node_count() > most_nodes)
    throw InputError("ns-3's addresses tell {} nodes apart, and the fabric has {}", most_nodes,
                     fabric.node_count());
  out.key.seconds_per_unit = 1e-9;
  out.write("topology.txt", topology_of(out, false));
  if (std::ranges::all_of(fabric.hosts, [&](const Fabric::Host& host) {
        return host.nic_count == fabric.hosts[0].nic_count;
      }))
    out.write("simai-topology.txt", topology_of(out, true));
  out.write("flow.txt", flows_of(out));
  out.write("config.txt", config_of(out));
  out.write("trace.txt", "0\n");
  if (std::ranges::any_of(out.sim.jobs, [](const SimJob& each) {
        return each.job->pattern->turns != nullptr || each.job->has_graph();
      }))
    for (CaseKey::Job& job : out.key.jobs)
      job.unscored_because = "traffic that comes in turns was exported as all at once";
  out.drop_compute();
  out.limits.insert(
      {"Flows have no dependencies: each pair's iterations are one flow, so only means are scored.",
       "It does its own ECMP hashing, and ignores measured paths.",
       "SimAI takes simai-topology.txt, and its traffic from a workload of its own."});
  return fmt::format("NS_GLOBAL_VALUE=RngRun={} \"${{NS3:-third}}\" config.txt >output.txt",
                     1 + out.sim.seed.below(INT32_MAX));
}

int node_at(std::string_view address) {
  unsigned bits = 0;
  std::from_chars(address.data(), address.data() + address.size(), bits, 16);
  return static_cast<int>(bits >> 8 & 0xffffU);
}

std::vector<JobOutput> read_ns3(const std::filesystem::path& folder, const CaseKey& key) {
  const std::string completions = read_output(folder / "fct.txt");
  std::map<std::tuple<int, int, std::int64_t>, double> durations;
  for (const auto line : split(completions, '\n'))
    if (const auto said = words(line); said.size() >= 8 && to_integer(said[4]) && to_real(said[6]))
      durations[{node_at(said[0]), node_at(said[1]), *to_integer(said[4])}] =
          *to_real(said[6]) * key.seconds_per_unit;
  std::vector<JobOutput> outputs(key.jobs.size());
  std::map<std::int64_t, int> job_at;
  for (const CaseKey::Flow& flow : key.flows) {
    const auto found = durations.find({flow.source, flow.destination, flow.size});
    if (found == durations.end())
      throw InputError("{}: the flow from node {} to node {} never finishes",
                       (folder / "fct.txt").string(), flow.source, flow.destination);
    outputs[flow.job].total = std::max(outputs[flow.job].total, found->second);
    job_at[flow.source] = job_at[flow.destination] = flow.job;
  }
  if (!std::filesystem::exists(folder / "pfc.txt")) return outputs;
  const std::string pauses = read_output(folder / "pfc.txt");
  for (JobOutput& output : outputs) output.pauses = 0;
  for (const auto line : split(pauses, '\n'))
    if (const auto said = words(line);
        said.size() == 5 && said[4] == "1" && job_at.contains(to_integer(said[1]).value_or(-1)))
      ++*outputs[job_at[*to_integer(said[1])]].pauses;
  return outputs;
}

}  // namespace

const Simulator ns3{"ns3", write_ns3, read_ns3};

}  // namespace crosstalk
