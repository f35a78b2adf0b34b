#include "analysis/real_jobs/late_ranks.hpp"

#include <fmt/format.h>

#include "analysis/stats/statistics.hpp"
#include "core/checkup.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// The one that arrives last in most calls, by more than a quarter of the transfer.
std::optional<std::string> late_host_of(const InspectorLog& log,
                                        const LoggedCommunicator& communicator) {
  constexpr std::size_t fewest = 20;
  std::map<std::string, std::size_t> times_late;
  for (std::size_t i = 0; i < communicator.calls.size(); ++i)
    if (const CollectiveRow& call = communicator.calls[i];
        communicator.last_to_arrive[i] >= 0 &&
        call.longest_ns - call.transfer_ns > call.transfer_ns / 4)
      ++times_late[log.processes[communicator.last_to_arrive[i]].host];
  for (const auto& [host, times] : times_late)
    if (times >= fewest && 5 * times >= 4 * communicator.calls.size()) return host;
  return std::nullopt;
}

struct Progress {
  int process = 0;
  std::int64_t sequence = 0;
};

/// By process: where it stopped, in words.
using Laggards = std::map<int, std::string>;

/// `cohort` should all have made the same calls. False where most of it has not.
bool add_laggards(Laggards& laggards, const std::vector<Progress>& cohort,
                  const std::string& calls) {
  const std::int64_t last = std::ranges::max(cohort, {}, &Progress::sequence).sequence;
  if (2 * std::ranges::count(cohort, last, &Progress::sequence) < std::ssize(cohort)) return false;
  for (const auto& [process, sequence] : cohort)
    if (sequence < last)
      laggards.try_emplace(process, fmt::format("ended {} number {}, and the others number {}",
                                                calls, sequence, last));
  return true;
}

/// A rank that never begins a call leaves all of its communicator at the same one. Then only other
/// hosts' communicators of the same shape show how far it should have come.
Laggards laggards_among_hosts(const InspectorLog& log) {
  std::map<std::pair<std::string, int>, std::vector<Progress>> cohorts;
  for (const LoggedCommunicator& communicator : log.communicators)
    for (const auto& [collective, by_rank] : communicator.last_sequences)
      for (const auto& [rank, sequence] : by_rank)
        if (communicator.row.nodes == 1)
          cohorts[{collective, communicator.row.ranks}].push_back(
              {communicator.processes.at(rank), sequence});
  Laggards laggards;
  for (const auto& [shape, cohort] : cohorts)
    add_laggards(laggards, cohort, "its host's own " + shape.first);
  // A stage with fewer layers makes fewer calls too, but goes on for as long as the others.
  constexpr double earlier_us = 500'000;
  std::vector<double> ends(log.processes.size());
  std::ranges::transform(log.processes, ends.begin(), [](const LoggedProcess& process) {
    return static_cast<double>(process.last_line_us);
  });
  const double usual_end = lower_median(ends);
  std::erase_if(laggards,
                [&](const auto& laggard) { return ends[laggard.first] > usual_end - earlier_us; });
  return laggards;
}

}  // namespace

std::optional<Finding> find_late_hosts(const InspectorLog& log) {
  std::set<std::string> hosts;
  for (const LoggedCommunicator& communicator : log.communicators)
    if (const auto host =
            communicator.row.nodes > 1 ? late_host_of(log, communicator) : std::nullopt)
      hosts.insert(*host);
  if (hosts.empty()) return std::nullopt;
  Finding finding{codes::straggler, Severity::warning};
  for (const std::string& host : hosts) finding.subjects.push_back(Subject::of_host(host));
  finding.summary =
      fmt::format("{}: last to reach at least 80% of a communicator's calls, so the others wait.",
                  some_of(finding.subjects));
  finding.advice =
      "Check the GPUs' clocks and the input. In a pipeline, one slow stage makes the others late "
      "too.";
  return finding;
}

std::optional<Finding> find_ranks_behind(const InspectorLog& log) {
  Laggards laggards;
  bool is_ragged = false;
  for (const LoggedCommunicator& communicator : log.communicators)
    for (const auto& [collective, by_rank] : communicator.last_sequences) {
      std::vector<Progress> cohort;
      for (const auto& [rank, sequence] : by_rank)
        cohort.push_back({communicator.processes.at(rank), sequence});
      is_ragged |=
          !add_laggards(laggards, cohort, fmt::format("{} of {}", collective, communicator.row.id));
    }
  const bool ranks_agree = laggards.empty() && !is_ragged;
  if (ranks_agree) laggards = laggards_among_hosts(log);

  std::set<std::string> all_hosts;
  for (const LoggedProcess& process : log.processes) all_hosts.insert(process.host);
  std::set<std::string> hosts;
  for (const auto& [process, where] : laggards) hosts.insert(log.processes[process].host);
  // Ranks write their logs at different moments, so in a live job many are a call behind.
  if (hosts.empty() || hosts.size() > std::max<std::size_t>(1, all_hosts.size() / 20)) {
    if (ranks_agree) return std::nullopt;
    return Finding{.code = codes::log_cut_short,
                   .summary =
                       "The logs end at different calls on many hosts, as those of a running or "
                       "killed job do, so they name no root of a hang."};
  }
  const auto& [root, where] = *std::ranges::min_element(
      laggards, {}, [&](const auto& laggard) { return log.processes[laggard.first].last_line_us; });
  const LoggedProcess& first = log.processes[root];
  Finding finding{codes::ranks_behind, Severity::warning, {Subject::of_host(first.host)}};
  for (const std::string& host : hosts)
    if (host != first.host) finding.subjects.push_back(Subject::of_host(host));
  finding.summary =
      fmt::format("{}: {} stopped before the others. The first, process {} on {}, {}.",
                  some_of(finding.subjects), counted(std::ssize(laggards), "rank"), first.pid,
                  first.host, where);
  finding.advice =
      "If the job hung, start with that process. If it is running, this may be only a late log.";
  finding.evidence = {{"ranks", static_cast<double>(laggards.size())},
                      {"pid", static_cast<double>(first.pid)}};
  return finding;
}

}  // namespace crosstalk
