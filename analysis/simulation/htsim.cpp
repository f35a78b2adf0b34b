#include <algorithm>
#include <cmath>

#include "analysis/simulation/htsim_topology.hpp"
#include "analysis/simulation/simulator.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using Round = std::vector<CaseKey::Flow>;

/// A flow waits for one trigger and signals one, so a job goes round by round behind barriers. What
/// a pair sends in a round is one flow on each connection, and takes further rounds if it is large.
std::vector<Round> rounds_of(CaseExport& out, int job, const std::vector<int>& nodes) {
  const SimJob& own = out.sim.jobs[job];
  std::map<std::pair<std::uint32_t, Bytes>, Round> rounds;
  for (int rank = own.first_rank; rank < own.first_rank + own.job->workload.ranks; ++rank) {
    const SimRank& source = out.sim.ranks[rank];
    std::map<std::pair<std::uint32_t, int>, Bytes> sizes;
    for (const Operation& each : out.operations(rank))
      if (each.is_send && each.size > 0 && out.sim.ranks[each.peer].host != source.host) {
        Bytes& size = sizes[{each.round, each.peer}];
        if (size > 0 || own.lanes() > 1) out.key.flows_are_messages = false;
        size += each.size;
      }
    for (const auto& [where, size] : sizes) {
      const Bytes lanes = std::min<Bytes>(size, own.lanes());
      const Bytes flows = lanes * ((size / lanes + largest_message) / largest_message);
      for (Bytes flow = 0; flow < flows; ++flow)
        rounds[{where.first, flow / lanes}].push_back({nodes[source.nic],
                                                       nodes[out.sim.ranks[where.second].nic], job,
                                                       Range{0, size}.part(flow, flows).size});
    }
  }
  std::vector<Round> listed;
  listed.reserve(rounds.size());
  for (auto& [number, round] : rounds) listed.push_back(std::move(round));
  return listed;
}

void note_flows(CaseKey& key, const std::vector<std::vector<Round>>& jobs) {
  std::map<std::pair<int, int>, CaseKey::Flow> by_pair;
  for (const std::vector<Round>& rounds : jobs)
    for (const Round& round : rounds)
      for (const CaseKey::Flow& flow : round) {
        const auto [entry, is_new] = by_pair.try_emplace({flow.source, flow.destination}, flow);
        if (entry->second.job != flow.job)
          throw InputError(
              "htsim tells flows apart only by their NICs, and two jobs have flows between the "
              "same two");
        if (!is_new) ++entry->second.count;
      }
  for (const auto& [ends, flow] : by_pair) key.flows.push_back(flow);
}

void write_matrix(CaseExport& out, const std::vector<int>& nodes) {
  out.key.flows_are_messages = true;
  std::vector<std::vector<Round>> jobs;
  std::int64_t barriers = 0;
  for (const SimJob& job : out.sim.jobs) {
    jobs.push_back(rounds_of(out, static_cast<int>(jobs.size()), nodes));
    barriers += std::max<std::int64_t>(job.iterations * std::ssize(jobs.back()) - 1, 0);
  }
  note_flows(out.key, jobs);
  std::int64_t flows = 0;
  for (const CaseKey::Flow& flow : out.key.flows)
    flows += std::int64_t{flow.count} * out.sim.jobs[flow.job].iterations;
  out.append("matrix.cm",
             fmt::format("Nodes {}\nConnections {}\nTriggers {}\n", nodes.size(), flows, barriers));

  std::string triggers;
  flows = barriers = 0;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    std::string start = "start 0";
    auto left = out.sim.jobs[job].iterations * jobs[job].size();
    for (int iteration = 0; iteration < out.sim.jobs[job].iterations; ++iteration) {
      std::string text;
      for (const Round& round : jobs[job]) {
        const bool is_last = --left == 0;
        if (!is_last)
          triggers += fmt::format("trigger id {} barrier count {}\n", ++barriers, round.size());
        for (const CaseKey::Flow& flow : round)
          text += fmt::format("{}->{} id {} {} size {}{}\n", flow.source, flow.destination, ++flows,
                              start, flow.size,
                              is_last ? "" : fmt::format(" send_done_trigger {}", barriers));
        start = fmt::format("trigger {}", barriers);
      }
      out.append("matrix.cm", text);
    }
  }
  out.append("matrix.cm", triggers);
}

/// Writes what both programs read, and gives the flags that they share.
std::string write_htsim_input(CaseExport& out) {
  const double stretch = htsim_rate.bits_per_second / out.one_host_rate().bits_per_second;
  out.key.seconds_per_unit = 1e-6 * stretch;
  const HtsimTopology topology = htsim_topology(
      out.fabric, std::max(std::lround(out.model.link_latency_s * 1e9 / stretch), 1L));
  out.append("topology.topo", topology.text);
  write_matrix(out, topology.nodes);
  out.limits.insert(
      {"Each round of a job waits for all of the round before, and all jobs start at once.",
       "It takes neither `efficiency` nor `overhead`.",
       "Links run at 100 Gb/s, and `validate` scales the times back."});
  return fmt::format(
      "-tm matrix.cm -topo topology.topo -nodes {} -linkspeed {:.0f} -end {:.0f} -seed {} -o "
      "log.dat",
      topology.nodes.size(), htsim_rate.bits_per_second / 1e6,
      std::clamp(out.sim.time_limit_s() / out.key.seconds_per_unit, 1e3, 2e9), out.random_seed());
}

std::string write_htsim(CaseExport& out) {
  if (!out.model.pfc)
    throw InputError("htsim's RoCE sender has nothing but PFC to slow it; leave pfc on");
  out.limits.emplace("Its RoCE sender has no ECN, and frames packets its own way.");
  return fmt::format(
      "\"${{HTSIM:-htsim_roce}}\" {} -strat ecmp_host -paths 1 -mtu {} -q {} >output.txt",
      write_htsim_input(out), out.model.mtu, out.model.buffer / out.model.mtu);
}

std::string write_htsim_uec(CaseExport& out) {
  constexpr Bytes header = 64;
  out.limits.emplace(
      "It simulates Ultra Ethernet's transport with its own defaults: NSCC and packet trimming, in "
      "place of DCQCN and PFC.");
  return fmt::format("\"${{HTSIM_UEC:-htsim_uec}}\" {} -strat {} -mtu {} >output.txt",
                     write_htsim_input(out),
                     out.fabric.forwarding == Forwarding::adaptive ? "ecmp_ar" : "ecmp_host",
                     out.model.mtu + header);
}

/// Lines such as `startflow Roce_0_4 at 0`, `Flow Roce_0_4 92 finished at 171.7 ...` and
/// `Flow Uec_0_4 flowId 1 uecSrc 0 starting at 0`, after any dots of progress.
std::vector<JobOutput> read_htsim(const std::filesystem::path& folder, const CaseKey& key) {
  const std::string text = read_output(folder / "output.txt");
  FlowsByPair reported;
  for (const auto line : split(text, '\n')) {
    const auto said = words(line.substr(std::min(line.find_first_not_of(".|"), line.size())));
    const auto at = std::ranges::find(said, "at");
    if (said.end() - at < 2 || at - said.begin() < 2 ||
        (said[0] != "Flow" && said[0] != "startflow"))
      continue;
    const auto name = split(said[1], '_');
    const auto time = to_real(at[1]);
    if (name.size() != 3 || !to_integer(name[1]) || !to_integer(name[2]) || !time) continue;
    FlowTimes& times = reported[{*to_integer(name[1]), *to_integer(name[2])}];
    (at[-1] == "finished" ? times.ends : times.starts).push_back(*time);
  }
  return iterations_of(reported, key, folder / "output.txt");
}

}  // namespace

const Simulator htsim{.name = "htsim",
                      .holds = {Feature::order, Feature::concurrent_sends, Feature::several_flows,
                                Feature::shared_links},
                      .bytes_per_message = 30,
                      .drop_line = "LOSSLESS not working",
                      .write = write_htsim,
                      .read = read_htsim};

const Simulator htsim_uec{
    .name = "htsim-uec",
    .holds = {Feature::order, Feature::concurrent_sends, Feature::several_flows,
              Feature::adaptive_routing, Feature::shared_links},
    .bytes_per_message = 30,
    .write = write_htsim_uec,
    .read = read_htsim};

}  // namespace crosstalk
