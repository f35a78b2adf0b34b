#include "bench/watchdog/diagnosis.hpp"

#include <algorithm>
#include <map>

#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using Answer = RankState::Answer;
using States = std::span<const RankState>;

std::string_view meaning_of(Answer answer) {
  if (answer == Answer::refused)
    return "is dead: its host answers, and has no such process; check `dmesg` there for the OOM "
           "killer";
  if (answer == Answer::withheld)
    return "is stopped or frozen: its host answers, and the process does not; check its state "
           "there with `ps`";
  return "is unreachable: its host is down, or cut off from the management network; check it with "
         "`ping`";
}

std::vector<std::string> silent_ranks(States states, const RankNames& names) {
  std::vector<std::string> causes;
  for (int rank = 0; rank < std::ssize(states); ++rank)
    if (states[rank].answer != Answer::given)
      causes.push_back(fmt::format("{} {}", names.rank(rank), meaning_of(states[rank].answer)));
  return causes;
}

std::vector<std::string> stuck_calls(States states, const RankNames& names) {
  std::vector<std::string> causes;
  for (int rank = 0; rank < std::ssize(states); ++rank)
    if (!states[rank].stuck_call.empty())
      causes.push_back(fmt::format(
          "{} has been stuck in {}; check `dmesg` there, or raise `timeout` if it is only slow",
          names.rank(rank), states[rank].stuck_call));
  return causes;
}

std::vector<std::string> dead_links(States states, const RankNames& names, double least_s) {
  std::vector<std::string> causes;
  for (int rank = 0; rank < std::ssize(states); ++rank) {
    const RankState& state = states[rank];
    if (state.nic_fault.empty() || !state.uses_nic || state.nic_fault_s < least_s) continue;
    const std::string link = names.link(rank);
    causes.push_back(fmt::format("the link {}of {} is {}; check its cable and its switch port",
                                 link.empty() ? "" : link + ' ', names.rank(rank),
                                 state.nic_fault));
  }
  return causes;
}

/// Most ranks wait for a message that was never sent. At the root, one was sent and did not come.
std::vector<std::string> lost_messages(States states, const RankNames& names) {
  std::vector<std::map<int, std::int64_t>> sent_to(states.size());
  for (int rank = 0; rank < std::ssize(states); ++rank)
    for (const MessageCount& sent : states[rank].counts)
      if (sent.outgoing && sent.peer < std::ssize(states)) sent_to[sent.peer][rank] = sent.count;
  std::vector<std::string> causes;
  for (int rank = 0; rank < std::ssize(states); ++rank) {
    const auto lost = std::ranges::find_if(states[rank].counts, [&](const MessageCount& heard) {
      return !heard.outgoing && heard.is_awaited && sent_to[rank][heard.peer] > heard.count;
    });
    if (lost != states[rank].counts.end())
      causes.push_back(
          fmt::format("what {} sent has not reached {}", names.rank(lost->peer), names.rank(rank)));
  }
  if (causes.empty()) return causes;
  return {some_of(causes) +
          "; both ends are alive and their links are up, so a link between switches may be down: "
          "run `crosstalk accept` to find it"};
}

/// A rank that others wait for, and that is itself waiting for nobody.
std::vector<std::string> laggards(States states, const RankNames& names, bool are_all_awaited) {
  std::vector<std::string> causes;
  std::vector<bool> is_awaited(states.size(), are_all_awaited);
  for (const RankState& state : states)
    for (const MessageCount& each : state.counts)
      if (each.is_awaited && each.peer < std::ssize(states)) is_awaited[each.peer] = true;
  for (int rank = 0; rank < std::ssize(states); ++rank)
    if (is_awaited[rank] && states[rank].waited_s == 0 &&
        (are_all_awaited || states[rank].failure.empty()))
      causes.push_back(
          fmt::format("others wait for {}, which is {} and is not waiting for any peer",
                      names.rank(rank), states[rank].stage));
  return causes;
}

}  // namespace

std::optional<std::string> diagnose(States states, const RankNames& names, Duration timeout) {
  const auto first_failed = std::ranges::max_element(states, {}, [](const RankState& state) {
    return std::pair(!state.failure.empty(), state.failed_s_ago);
  });
  const bool has_failed = !first_failed->failure.empty();
  const bool all_wait = std::ranges::all_of(states, &RankState::is_overdue);

  std::vector<std::string> causes = silent_ranks(states, names);
  if (causes.empty()) causes = stuck_calls(states, names);
  if (causes.empty()) causes = dead_links(states, names, has_failed ? 0 : seconds(timeout) / 2);
  // Jobs may starve each other for a while, and then give up by themselves.
  if (causes.empty() && !has_failed &&
      (!all_wait ||
       std::ranges::any_of(states, [](const RankState& state) { return !state.counts.empty(); })))
    return std::nullopt;
  if (causes.empty()) causes = lost_messages(states, names);
  // A rank that waits in one of MPI's collective calls waits for all.
  if (causes.empty())
    causes = laggards(states, names, first_failed->is_overdue && !first_failed->uses_nic);
  if (causes.empty() && !has_failed) {
    if (std::ranges::any_of(states, &RankState::uses_nic) &&
        states.front().waited_s < 3 * seconds(timeout))
      return std::nullopt;
    causes = {
        fmt::format("every rank is alive and has waited over {} while {}, so MPI's own messages "
                    "are being lost; keep them off the fabric with --control-nic",
                    format_seconds(seconds(timeout)), states.front().stage)};
  }
  if (!has_failed) return some_of(causes);
  const std::string failure = fmt::format(
      "{}: {}", names.rank(static_cast<int>(first_failed - states.begin())), first_failed->failure);
  return causes.empty() ? failure
                        : fmt::format("{}. What failed first, on {}", some_of(causes), failure);
}

std::vector<int> ranks_at_fault(States states) {
  std::vector<int> silent;
  std::vector<int> stuck;
  // A shared file system that stalls is no fault of the host that writes to it.
  const bool knows_call =
      std::ranges::any_of(states, [](const RankState& state) { return !state.stuck_call.empty(); });
  for (int rank = 0; rank < std::ssize(states); ++rank)
    if (states[rank].answer != Answer::given)
      silent.push_back(rank);
    else if (knows_call ? states[rank].is_stuck_in_driver : states[rank].waited_s == 0)
      stuck.push_back(rank);
  const bool most_wait =
      2 * std::ranges::count_if(states, &RankState::is_overdue) >= std::ssize(states);
  return silent.empty() && (knows_call || most_wait) ? stuck : silent;
}

std::string list_states(States states, const RankNames& names) {
  std::string text;
  for (int rank = 0; rank < std::ssize(states); ++rank) {
    const RankState& state = states[rank];
    if (state.answer != Answer::given) {
      text += fmt::format("{} {}\n", names.rank(rank), meaning_of(state.answer));
      continue;
    }
    text += fmt::format("{}: {}; has waited {}\n", names.rank(rank), state.stage,
                        format_seconds(state.waited_s));
    if (!state.nic_fault.empty()) text += fmt::format("  its link is {}\n", state.nic_fault);
    if (!state.stuck_call.empty()) text += fmt::format("  stuck in {}\n", state.stuck_call);
    if (!state.failure.empty()) text += fmt::format("  gave up: {}\n", state.failure);
    if (!state.last_steps.empty()) text += fmt::format("  last steps: {}\n", state.last_steps);
    for (const MessageCount& each : state.counts)
      if (each.is_awaited)
        text += fmt::format("  waits {} rank {}, after {}\n", each.outgoing ? "to send to" : "for",
                            each.peer, counted(each.count, "message"));
  }
  return text;
}

}  // namespace crosstalk
