#include <algorithm>

#include "analysis/simulation/simulator.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Each direction of a link is one of SimGrid's, and each pair has its route spelt out.
std::string platform_of(const CaseExport& out) {
  const SimCase& sim = out.sim;
  std::string hosts;
  std::map<std::string, std::string> links;
  std::string routes;
  const auto use = [&](const std::string& id, double bytes_per_second, double latency_s) {
    links.try_emplace(
        id, fmt::format("<link id=\"{}\" bandwidth=\"{:.0f}Bps\" latency=\"{:.12f}s\"/>\n", id,
                        bytes_per_second, latency_s));
    routes += fmt::format("<link_ctn id=\"{}\"/>", id);
  };
  for (int rank = 0; rank < std::ssize(sim.ranks); ++rank) {
    hosts += fmt::format("<host id=\"r{}\" speed=\"1Gf\"/>\n", rank);
    for (const Operation& each : sim.ranks[rank].operations) {
      if (!each.is_send || each.number > 0) continue;
      routes += fmt::format(R"(<route src="r{}" dst="r{}" symmetrical="NO">)", rank, each.peer);
      const auto path = sim.paths.find({rank, each.peer});
      if (path == sim.paths.end())
        use(fmt::format("inside{}", rank), out.model.in_host_rate.bytes_per_second(),
            out.model.link_latency_s);
      for (const LinkDirection direction : path == sim.paths.end() ? Path{} : path->second)
        use(fmt::format("link{}{}", direction.link(), direction.up_or_down()),
            out.fabric.links[direction.link()]
                    .rate.value_or(out.model.in_host_rate)
                    .bytes_per_second() *
                out.model.efficiency,
            out.model.link_latency_s);
      routes += "</route>\n";
    }
  }
  for (const auto& link : links) hosts += link.second;
  return "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM "
         "\"https://simgrid.org/simgrid.dtd\">\n<platform version=\"4.1\"><zone id=\"fabric\" "
         "routing=\"Full\">\n" +
         hosts + routes + "</zone></platform>\n";
}

/// It ends in its only waitall, which is how its end is found in the log.
std::string iteration_of(int rank, const std::vector<Operation>& operations) {
  std::string text;
  std::vector<bool> has_ended(operations.size());
  for (const Operation& each : operations) {
    if (each.size > INT32_MAX)
      throw InputError("SimGrid's replay takes messages under 2 GiB, and one has {}",
                       format_size(each.size));
    for (const int index : each.after) {
      const Operation& awaited = operations[index];
      if (!has_ended[index])
        text += fmt::format("{} wait {} {} {}\n", rank, awaited.is_send ? rank : awaited.peer,
                            awaited.is_send ? awaited.peer : rank, awaited.number);
      has_ended[index] = true;
    }
    if (each.computes()) {
      text += fmt::format("{} sleep {:.9f}\n", rank, each.compute_s);
      has_ended[&each - operations.data()] = true;
      continue;
    }
    text += fmt::format("{} {} {} {} {} 6\n", rank, each.is_send ? "isend" : "irecv", each.peer,
                        each.number, each.size);
  }
  return text + fmt::format("{} waitall\n", rank);
}

/// Whether a collective is to go on while its ranks compute, which one thread cannot replay.
bool overlaps_collectives(const SimJob& job) {
  const auto& graph = job.job->workload.graph;
  if (!graph || graph->ideal_length() == Duration::zero()) return false;
  const auto length = [&](const GraphOp& op) {
    return op.is_call() ? (graph->streams[op.stream].kind == CommStream::Kind::send ? 0.0 : 1e-6)
                        : seconds(op.length);
  };
  const std::vector<double> ends = graph->ends(length);
  std::vector<double> computes_until(graph->stages);
  std::vector<double> calls_until(graph->stages);
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const GraphOp& op = graph->ops[i];
    if (length(op) == 0) continue;
    if (ends[i] - length(op) + 1e-7 < (op.is_call() ? computes_until : calls_until)[op.stage])
      return true;
    (op.is_call() ? calls_until : computes_until)[op.stage] = ends[i];
  }
  return false;
}

std::string write_simgrid(const CaseExport& out) {
  const SimCase& sim = out.sim;
  out.write("platform.xml", platform_of(out));
  std::string hosts;
  std::string traces;
  for (int rank = 0; rank < std::ssize(sim.ranks); ++rank) {
    const SimJob& job = sim.jobs[sim.ranks[rank].job];
    const std::string transfer = iteration_of(rank, sim.ranks[rank].operations);
    std::string trace = fmt::format("{} init\n", rank);
    for (int iteration = 0; iteration < job.iterations; ++iteration) {
      const double pause =
          sim.compute_s(sim.ranks[rank], iteration) + (iteration == 0 ? job.offset_s : 0);
      trace += (pause > 0 ? fmt::format("{} sleep {:.9f}\n", rank, pause) : "") + transfer;
    }
    out.write(fmt::format("rank{}.txt", rank), trace + fmt::format("{} finalize\n", rank));
    hosts += fmt::format("r{}\n", rank);
    traces += fmt::format("rank{}.txt\n", rank);
  }
  out.write("hosts.txt", hosts);
  out.write("traces.txt", traces);
  out.limits.insert({"It is a model of flows: it has no packets, buffers, PFC or ECN.",
                     "A pair of ranks has one path, that of its first flow."});
  if (std::ranges::any_of(sim.jobs, overlaps_collectives)) {
    out.limits.emplace("A rank has one thread, so its collectives stand still while it computes.");
    for (CaseKey::Job& job : out.key.jobs)
      job.unscored_because = "collectives that overlap compute were exported one after the other";
  }
  if (sim.has_drawn_paths)
    out.limits.emplace(
        "Some paths were not measured, and are picked at random from each trial's seed.");
  return fmt::format(
      "\"${{SMPIRUN:-smpirun}}\" -np {} -platform platform.xml -hostfile hosts.txt -replay "
      "traces.txt --cfg=network/model:CM02 --cfg=network/crosstraffic:0 "
      "--cfg=network/TCP-gamma:0 --cfg=smpi/ois:0:{:.12f}:0 --log=smpi_replay.thres:verbose "
      "--log=smpi_replay.fmt:%.9r%e%h%e%m%n 2>&1 | "
      "grep -vE ' (isend|irecv|wait|sleep) ' >output.txt",
      sim.ranks.size(), out.model.overhead_s);
}

std::vector<JobOutput> read_simgrid(const std::filesystem::path& folder, const CaseKey& key) {
  const std::string text = read_output(folder / "output.txt");
  std::map<std::int64_t, std::vector<double>> ends;
  for (const auto line : split(text, '\n'))
    if (const auto said = words(line);
        said.size() > 3 && said[3] == "waitall" && to_real(said[0]) && to_integer(said[2]))
      ends[*to_integer(said[2])].push_back(*to_real(said[0]));
  std::vector<JobOutput> outputs;
  for (const CaseKey::Job& job : key.jobs) {
    std::vector<double>& latest = outputs.emplace_back().iteration_ends;
    for (int rank = job.first_rank; rank < job.first_rank + job.ranks; ++rank) {
      const std::vector<double>& own = ends[rank];
      if (std::ssize(own) != job.iterations)
        throw InputError(
            "{}: rank {} ends {} of its {} iterations; check why the simulator stopped",
            (folder / "output.txt").string(), rank, own.size(), job.iterations);
      latest.resize(own.size());
      std::ranges::transform(own, latest, latest.begin(),
                             [](double one, double other) { return std::max(one, other); });
    }
  }
  return outputs;
}

}  // namespace

const Simulator simgrid{"simgrid", write_simgrid, read_simgrid};

}  // namespace crosstalk
