#include <algorithm>

#include "analysis/simulation/simgrid_platform.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// One iteration of a rank and of its relays, as lines of SimGrid's replay.
class SimgridIteration {
 public:
  SimgridIteration(const SimCase& sim, const SimgridPlatform& platform, int rank,
                   const std::vector<Operation>& operations)
      : sim_(sim),
        platform_(platform),
        rank_(rank),
        operations_(operations),
        has_begun_(operations.size()),
        has_ended_(operations.size()),
        followers_(operations.size()),
        lines_(sim.job_of(rank).lanes()),
        relayed_(lines_.size()) {
    for (int index = 0; index < std::ssize(operations); ++index) {
      awaited_left_.push_back(operations[index].after.size());
      for (const int awaited : operations[index].after) followers_[awaited].push_back(index);
    }
    for (int index = 0; index < std::ssize(operations); ++index) {
      if (operations[index].is_join) continue;
      for (const int awaited : operations[index].after) end(awaited, true);
      begin(index);
    }
    for (int index = 0; index < std::ssize(operations); ++index) end(index, false);
    // The rank's only waitall is how the iteration's end is found in the log.
    lines_[0] += fmt::format("{} waitall\n", rank);
  }

  [[nodiscard]] std::string of_lane(int lane) const { return lines_[lane] + relayed_[lane]; }

 private:
  [[nodiscard]] int lanes_of(const Operation& each) const {
    return sim_.ranks[each.peer].host == sim_.ranks[rank_].host
               ? 1
               : static_cast<int>(std::clamp<Bytes>(each.size, 1, lines_.size()));
  }

  void begin(int index) {
    if (has_begun_[index]) return;
    has_begun_[index] = true;
    const Operation& each = operations_[index];
    if (each.computes()) {
      lines_[0] += fmt::format("{} sleep {:.9f}\n", rank_, each.compute_s);
      has_ended_[index] = true;
      release_followers(index);
      return;
    }
    const int lanes = lanes_of(each);
    for (int lane = 0; lane < lanes; ++lane) {
      const Bytes size = Range{0, each.size}.part(lane, lanes).size;
      const int receiver = platform_.process_of(each.is_send ? each.peer : rank_, lane);
      if (each.is_send) {
        lines_[0] += fmt::format("{} isend {} {} {} 6\n", rank_, receiver, each.number, size);
        continue;
      }
      lines_[lane] += fmt::format("{} irecv {} {} {} 6\n", receiver, each.peer, each.number, size);
      if (lane > 0) lines_[0] += fmt::format("{} irecv {} {} 0 6\n", rank_, receiver, index);
    }
  }

  void end(int index, bool rank_waits) {
    if (has_ended_[index]) return;
    has_ended_[index] = true;
    const Operation& each = operations_[index];
    if (each.is_join) {
      for (const int awaited : each.after) end(awaited, rank_waits);
    } else if (!each.computes()) {
      end_message(index, rank_waits);
    }
    if (rank_waits) release_followers(index);
  }

  /// A message that waits for nothing more sets out at once, and not behind its rank's compute.
  void release_followers(int index) {
    for (const int follower : followers_[index]) {
      if (--awaited_left_[follower] > 0 || operations_[follower].computes()) continue;
      if (operations_[follower].is_join)
        end(follower, true);
      else
        begin(follower);
    }
  }

  /// A relay waits in its rank's order, so that it holds up nothing that the rank would not.
  void end_message(int index, bool rank_waits) {
    const Operation& each = operations_[index];
    const auto wait = [&](int process, int from, int to, int tag) {
      return fmt::format("{} wait {} {} {}\n", process, from, to, tag);
    };
    for (int lane = 0; lane < lanes_of(each); ++lane) {
      const int receiver = platform_.process_of(each.is_send ? each.peer : rank_, lane);
      const bool is_relayed = !each.is_send && lane > 0;
      if (is_relayed)
        relayed_[lane] += wait(receiver, each.peer, receiver, each.number) +
                          fmt::format("{} send {} {} 0 6\n", receiver, rank_, index);
      if (rank_waits)
        lines_[0] += is_relayed
                         ? wait(rank_, receiver, rank_, index)
                         : wait(rank_, each.is_send ? rank_ : each.peer, receiver, each.number);
    }
  }

  const SimCase& sim_;
  const SimgridPlatform& platform_;
  int rank_;
  const std::vector<Operation>& operations_;
  std::vector<bool> has_begun_;
  std::vector<bool> has_ended_;
  std::vector<std::vector<int>> followers_;
  std::vector<std::size_t> awaited_left_;
  std::vector<std::string> lines_;    ///< by lane
  std::vector<std::string> relayed_;  ///< what each relay does once it has posted its receives
};

void write_traces(CaseExport& out, SimgridPlatform& platform, int rank) {
  const SimJob& job = out.sim.job_of(rank);
  const std::vector<Operation> operations = out.operations(rank);
  for (const Operation& each : operations)
    if (each.is_send && each.number == 0) platform.add_routes(rank, each.peer);
  const SimgridIteration lines(out.sim, platform, rank, operations);
  for (int lane = 0; lane < job.lanes(); ++lane) {
    const int process = platform.process_of(rank, lane);
    const std::string transfer = lines.of_lane(lane);
    std::string trace = fmt::format("{} init\n", process);
    for (int iteration = 0; iteration < job.iterations; ++iteration) {
      const double pause = lane == 0 ? out.sim.pause_s(rank, iteration) : 0;
      trace += (pause > 0 ? fmt::format("{} sleep {:.9f}\n", rank, pause) : "") + transfer;
    }
    out.append(fmt::format("rank{}.txt", process), trace + fmt::format("{} finalize\n", process));
  }
}

std::string write_simgrid(CaseExport& out) {
  SimgridPlatform platform(out);
  for (int rank = 0; rank < std::ssize(out.sim.ranks); ++rank) write_traces(out, platform, rank);
  platform.write();
  std::string traces;
  for (std::size_t process = 0; process < platform.hosts().size(); ++process)
    traces += fmt::format("rank{}.txt\n", process);
  out.append("hosts.txt", join(platform.hosts(), "\n") + '\n');
  out.append("traces.txt", traces);
  out.limits.emplace("It is a model of flows: it has no packets, buffers, PFC or ECN.");
  // By default a small send ends at once, and the next would share its path with it.
  return fmt::format(
      "\"${{SMPIRUN:-smpirun}}\" -np {} -platform platform.xml -hostfile hosts.txt -replay "
      "traces.txt --cfg=network/model:CM02 --cfg=network/crosstraffic:0 "
      "--cfg=smpi/send-is-detached-thresh:1 "
      "--cfg=network/TCP-gamma:0 --cfg=smpi/ois:0:{:.12f}:0 --log=smpi_replay.thres:verbose "
      "--log=smpi_replay.fmt:%.9r%e%h%e%m%n 2>&1 | "
      "grep -vE ' (send|isend|irecv|wait|sleep) ' >output.txt",
      platform.hosts().size(), out.model.overhead_s);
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

const Simulator simgrid{
    .name = "simgrid",
    .holds = {Feature::compute, Feature::order, Feature::concurrent_sends, Feature::several_flows,
              Feature::ecmp, Feature::chosen_paths, Feature::adaptive_routing, Feature::in_host,
              Feature::shared_links},
    .bytes_per_message = 70,
    .write = write_simgrid,
    .read = read_simgrid};

}  // namespace crosstalk
