#include "analysis/stats/causes/path_doubts.hpp"

#include <fmt/format.h>

#include <set>

#include "core/checkup.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

void check_steering(const Summary& summary, std::vector<Finding>& findings) {
  std::vector<Finding> found;
  for (const ArmSummary& arm : summary.arms) {
    if (arm.steering == nullptr || arm.steering->steering == "held") continue;
    const std::string note = arm.steering->steering_note.value_or("");
    found.push_back(
        arm.steering_failed()
            ? Finding{codes::steering_failed,
                      Severity::warning,
                      {Subject::of_arm(arm.name)},
                      fmt::format("Path steering had no effect, so no gain is reported: {}.", note),
                      "Check whether the NIC ignores the flow label, the switches' ECMP hash uses "
                      "more than the ports, adaptive routing is on, or something other than the "
                      "links limits these flows."}
            : Finding{codes::steering_unchecked,
                      Severity::info,
                      {Subject::of_arm(arm.name)},
                      fmt::format("Path steering could not be verified: {}.", note)});
  }
  for (Finding& finding : merge_findings(found)) findings.push_back(std::move(finding));
}

/// Of one of the phases' counts of flows.
struct FlowCount {
  const PhaseRow* worst = nullptr;
  std::set<int> trials;  ///< in which it is above 0
};

FlowCount count_flows(const Summary& summary, std::optional<std::int32_t> PhaseRow::*count) {
  FlowCount found;
  for (const PhaseRow& phase : summary.run.phases) {
    if ((phase.*count).value_or(0) <= 0 || summary.arms[phase.arm].steering_failed()) continue;
    found.trials.insert(phase.trial);
    if (found.worst == nullptr || phase.*count > found.worst->*count) found.worst = &phase;
  }
  return found;
}

void check_collisions(const Summary& summary, std::vector<Finding>& findings) {
  const auto [worst, trials] = count_flows(summary, &PhaseRow::colliding_flows);
  if (worst == nullptr) return;
  const int colliding = worst->colliding_flows.value_or(0);
  const int flows = worst->routed_flows.value_or(0);
  findings.push_back(
      {codes::collisions_remain,
       Severity::warning,
       {Subject::of_arm(summary.arms[worst->arm].name)},
       fmt::format("In {}, up to {} of {} flows that were steered apart still shared a full link "
                   "or fell short of their rate.",
                   counted(std::ssize(trials), "trial"), colliding, flows),
       "A job goes at the pace of its slowest flow, so the gain may be understated. `crosstalk "
       "plan` shows whether the uplinks are too few, and `crosstalk accept` finds a slow link.",
       {{"colliding_flows", colliding},
        {"flows", flows},
        {"trials", static_cast<double>(trials.size())}}});
}

void check_traces(const Summary& summary, std::vector<Finding>& findings) {
  const auto [worst, trials] = count_flows(summary, &PhaseRow::untraced_flows);
  if (worst == nullptr) return;
  const int untraced = worst->untraced_flows.value_or(0);
  const int flows = worst->routed_flows.value_or(0);
  findings.push_back(
      {.code = codes::traces_unanswered,
       .summary = fmt::format("In {}, traceroute gave up on up to {} of {} flows, so their links "
                              "are not known.",
                              counted(std::ssize(trials), "trial"), untraced, flows),
       .advice = "Let the switches send ICMP time-exceeded, or skip the probes: --set trace=false",
       .evidence = {{"untraced_flows", untraced},
                    {"flows", flows},
                    {"trials", static_cast<double>(trials.size())}}});
}

}  // namespace

std::vector<Finding> find_path_doubts(const Summary& summary) {
  std::vector<Finding> findings;
  for (const auto check : {check_steering, check_collisions, check_traces})
    check(summary, findings);
  return findings;
}

}  // namespace crosstalk
