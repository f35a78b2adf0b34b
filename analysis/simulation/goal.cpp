#include <cmath>

#include "analysis/simulation/simulator.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Above so many ranks, LogGOPSim gives only the time of the last.
constexpr int most_listed = 16;

/// A receive holds its CPU while the bytes come in, so receives get one of their own, as do
/// compute and joins.
std::string action_of(const Operation& each, double seconds_per_unit) {
  if (each.is_join) return "calc 0 cpu 3";
  if (each.computes())
    return fmt::format("calc {} cpu 2", std::llround(each.compute_s / seconds_per_unit));
  return fmt::format("{} {}b {} {} tag {}{}", each.is_send ? "send" : "recv",
                     std::max<Bytes>(each.size, 1), each.is_send ? "to" : "from", each.peer,
                     each.number, each.is_send ? "" : " cpu 1");
}

std::string block_of(CaseExport& out, int rank) {
  const std::vector<Operation> operations = out.operations(rank);
  std::string text = fmt::format("rank {} {{\n", rank);
  for (int iteration = 0; iteration < out.sim.job_of(rank).iterations; ++iteration) {
    text += fmt::format("c{}: calc {}\n", iteration,
                        std::llround(out.sim.pause_s(rank, iteration) / out.key.seconds_per_unit));
    for (std::size_t i = 0; i < operations.size(); ++i) {
      const Operation& each = operations[i];
      const std::string label = fmt::format("i{}m{}", iteration, i);
      text += fmt::format("{}: {}\n{} requires c{}\n", label,
                          action_of(each, out.key.seconds_per_unit), label, iteration);
      for (const int awaited : each.after)
        text += fmt::format("{} requires i{}m{}\n", label, iteration, awaited);
      if (iteration > 0) text += fmt::format("c{} requires i{}m{}\n", iteration, iteration - 1, i);
    }
  }
  return text + "}\n";
}

std::string write_goal(CaseExport& out) {
  // The gap between bytes is a whole number, so it becomes the unit of time.
  const double unit = 1 / (out.one_host_rate().bytes_per_second() * out.model.efficiency);
  out.key.seconds_per_unit = unit;
  std::size_t links = 2;
  for (const Connection& each : out.sim.connections) links = std::max(links, each.path.size());
  const double latency = static_cast<double>(links) * out.model.link_latency_s / unit;
  if (std::max(latency, out.model.overhead_s / unit) > INT32_MAX)
    throw InputError("LogGOPSim cannot take so long a latency at this rate");
  out.append("schedule.goal", fmt::format("num_ranks {}\n", out.sim.ranks.size()));
  for (int rank = 0; rank < std::ssize(out.sim.ranks); ++rank)
    out.append("schedule.goal", block_of(out, rank));
  if (std::ssize(out.sim.ranks) > most_listed && out.key.jobs.size() > 1)
    for (CaseKey::Job& job : out.key.jobs)
      job.unscored_because = "above 16 ranks, LogGOPSim does not say when each job ended";
  out.limits.insert({"It has no fabric: only NICs limit the traffic.", "A signal is one byte.",
                     "It gives only totals, so only means are scored.",
                     "Its unit of time is one byte on a link, and `validate` scales that back."});
  return fmt::format(
      "\"${{TXT2BIN:-txt2bin}}\" -i schedule.goal -o schedule.bin && \"${{LOGGOPSIM:-LogGOPSim}}\" "
      "-f schedule.bin -L {:.0f} -o {:.0f} -g 0 -G 1 -O 0 -S {} >output.txt",
      latency, out.model.overhead_s / unit, INT32_MAX);
}

std::vector<JobOutput> read_goal(const std::filesystem::path& folder, const CaseKey& key) {
  const std::string text = read_output(folder / "output.txt");
  const int ranks = key.jobs.back().first_rank + key.jobs.back().ranks;
  std::map<std::int64_t, double> ends;
  for (const auto line : split(text, '\n')) {
    const auto sides = split(line, ':');
    const auto said = words(sides.back());
    const auto time = sides.size() == 2 && !said.empty() ? to_real(said[0]) : std::nullopt;
    if (!time) continue;
    if (line.starts_with("Host ")) ends[to_integer(sides[0].substr(4)).value_or(-1)] = *time;
    for (int rank = 0; rank < ranks && line.starts_with("Maximum finishing time"); ++rank)
      ends[rank] = *time;
  }
  return totals_of(ends, key, folder / "output.txt");
}

}  // namespace

const Simulator goal{
    .name = "goal",
    .holds = {Feature::compute, Feature::overlap, Feature::order, Feature::concurrent_sends},
    .bytes_per_message = 170,
    .write = write_goal,
    .read = read_goal};

}  // namespace crosstalk
