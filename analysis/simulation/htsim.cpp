#include <algorithm>
#include <cmath>
#include <deque>

#include "analysis/simulation/htsim_topology.hpp"
#include "analysis/simulation/simulator.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using Round = std::map<std::pair<int, int>, Bytes>;

/// A flow waits for one trigger and signals one, so a job goes round by round behind barriers.
std::map<std::uint32_t, Round> rounds_of(const CaseExport& out, const SimJob& job,
                                         const std::vector<int>& nodes) {
  std::map<std::uint32_t, Round> rounds;
  for (const SimRank& rank :
       std::span(out.sim.ranks).subspan(job.first_rank, job.job->ranks.size()))
    for (const Operation& each : rank.operations) {
      if (!each.is_send || each.size == 0) continue;
      Bytes& size = rounds[each.round][{nodes[rank.nic], nodes[out.sim.ranks[each.peer].nic]}];
      if (size > 0) out.key.flows_are_messages = false;
      size += each.size;
      if (size > INT32_MAX)
        throw InputError("htsim takes flows under 2 GiB, and one has {}", format_size(size));
    }
  return rounds;
}

std::string matrix_of(const CaseExport& out, const std::vector<int>& nodes) {
  std::string flows;
  std::string triggers;
  int barriers = 0;
  out.key.flows_are_messages = true;
  for (int job = 0; job < std::ssize(out.sim.jobs); ++job) {
    const auto rounds = rounds_of(out, out.sim.jobs[job], nodes);
    std::string start = "start 0";
    auto left = out.sim.jobs[job].iterations * rounds.size();
    for (int iteration = 0; iteration < out.sim.jobs[job].iterations; ++iteration)
      for (const auto& [number, round] : rounds) {
        const bool is_last = --left == 0;
        if (!is_last)
          triggers += fmt::format("trigger id {} barrier count {}\n", ++barriers, round.size());
        for (const auto& [ends, size] : round) {
          out.key.flows.push_back({ends.first, ends.second, job, iteration, size});
          flows += fmt::format("{}->{} id {} {} size {}{}\n", ends.first, ends.second,
                               out.key.flows.size(), start, size,
                               is_last ? "" : fmt::format(" send_done_trigger {}", barriers));
        }
        start = fmt::format("trigger {}", barriers);
      }
  }
  return fmt::format("Nodes {}\nConnections {}\nTriggers {}\n{}{}", nodes.size(),
                     out.key.flows.size(), barriers, flows, triggers);
}

std::string write_htsim(const CaseExport& out) {
  constexpr double horizons_allowed = 100;
  if (out.sim.has_traffic_in_hosts())
    throw InputError(
        "htsim has no path between the NICs of a host other than the fabric; export jobs with one "
        "rank on "
        "each host");
  out.sim.check_flows_differ_by_nics("htsim");
  if (!out.model.pfc)
    throw InputError("htsim's RoCE sender has nothing but PFC to slow it; leave pfc on");
  const double stretch = htsim_rate.bits_per_second / out.one_host_rate("htsim").bits_per_second;
  out.key.seconds_per_unit = 1e-6 * stretch;
  const HtsimTopology topology = htsim_topology(
      out.fabric, std::max(std::lround(out.model.link_latency_s * 1e9 / stretch), 1L));
  out.write("topology.topo", topology.text);
  out.write("matrix.cm", matrix_of(out, topology.nodes));
  out.drop_compute();
  out.limits.insert(
      {"Each round of a job waits for all of the round before, and all jobs start at once.",
       "It does its own ECMP hashing, and ignores measured paths.",
       "Its RoCE sender has no ECN, and frames packets its own way.",
       "Links run at 100 Gb/s, and `validate` scales the times back."});
  return fmt::format(
      "\"${{HTSIM:-htsim_roce}}\" -tm matrix.cm -topo topology.topo -nodes {} -strat ecmp_host "
      "-paths 1 -linkspeed {:.0f} -mtu {} -q {} -end {:.0f} -seed {} -o log.dat >output.txt",
      topology.nodes.size(), htsim_rate.bits_per_second / 1e6, out.model.mtu,
      out.model.buffer / out.model.mtu,
      std::clamp(horizons_allowed * out.sim.horizon_s / out.key.seconds_per_unit, 1e3, 2e9),
      1 + out.sim.seed.below(INT32_MAX));
}

std::vector<JobOutput> read_htsim(const std::filesystem::path& folder, const CaseKey& key) {
  const std::string file = (folder / "output.txt").string();
  const std::string text = read_output(file);
  if (text.find("LOSSLESS not working") != std::string::npos)
    throw InputError("{}: a queue overflowed; export again with a larger --with buffer=", file);
  std::map<std::string_view, std::deque<double>> starts;
  std::map<std::string_view, std::deque<double>> ends;
  for (const auto line : split(text, '\n')) {
    const auto said = words(line.substr(std::min(line.find_first_not_of(".|"), line.size())));
    if (said.size() == 4 && said[0] == "startflow" && to_real(said[3]))
      starts[said[1]].push_back(*to_real(said[3]));
    if (said.size() > 6 && said[0] == "Flow" && said[3] == "finished" && to_real(said[5]))
      ends[said[1]].push_back(*to_real(said[5]));
  }
  std::vector<JobOutput> outputs(key.jobs.size());
  for (const CaseKey::Flow& flow : key.flows) {
    const std::string name = fmt::format("Roce_{}_{}", flow.source, flow.destination);
    if (!ends.contains(name) || ends.at(name).empty() || !starts.contains(name) ||
        starts.at(name).empty())
      throw InputError(
          "{}: the flow {} of iteration {} never finishes; check whether the -end time in run.sh "
          "is too short",
          file, name, flow.iteration);
    const double end = ends.at(name).front() * key.seconds_per_unit;
    JobOutput& output = outputs[flow.job];
    output.iteration_ends.resize(
        std::max<std::size_t>(output.iteration_ends.size(), flow.iteration + 1));
    output.iteration_ends[flow.iteration] = std::max(output.iteration_ends[flow.iteration], end);
    if (key.flows_are_messages)
      output.flow_times.push_back(end - starts.at(name).front() * key.seconds_per_unit);
    ends.at(name).pop_front();
    starts.at(name).pop_front();
  }
  return outputs;
}

}  // namespace

const Simulator htsim{"htsim", write_htsim, read_htsim};

}  // namespace crosstalk
