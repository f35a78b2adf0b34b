#include "analysis/real_jobs/slow_communicators.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/averages.hpp"
#include "core/checkup.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr double slow_ratio = 1.25;
constexpr std::size_t fewest_calls = 5;

/// Of each communicator that has others of its shape: its time over theirs.
using Slowdowns = std::map<const LoggedCommunicator*, double>;

/// From the calls logged at or after `from_ns`.
Slowdowns slowdowns_since(const InspectorLog& log, std::int64_t from_ns) {
  using Shape = std::tuple<std::string, std::int64_t, int, int>;
  struct Typical {
    const LoggedCommunicator* communicator;
    double time_ns;
  };
  std::map<Shape, std::vector<Typical>> by_shape;
  for (const LoggedCommunicator& communicator : log.communicators) {
    std::map<Shape, std::vector<double>> times;
    double all_ns = 0;
    for (const CollectiveRow& call : communicator.calls) {
      if (call.time_ns < from_ns) continue;
      times[{call.collective, call.size, communicator.row.ranks, communicator.row.nodes}].push_back(
          static_cast<double>(call.transfer_ns));
      all_ns += static_cast<double>(call.transfer_ns);
    }
    // One end of each message waits for the other, so only half of a pair's times are transfers.
    for (auto& [shape, own] : times)
      if (own.size() >= fewest_calls && std::reduce(own.begin(), own.end()) >= all_ns / 20)
        by_shape[shape].push_back(
            {&communicator, quantile_of(std::move(own), communicator.is_pair ? 0.25 : 0.5)});
  }
  Slowdowns slowdowns;
  for (const auto& [shape, alike] : by_shape) {
    if (alike.size() < 2) continue;
    std::vector<double> times(alike.size());
    std::ranges::transform(alike, times.begin(), &Typical::time_ns);
    // One host is in half of the data-parallel communicators of a job with two stages.
    const double usual = quantile_of(std::move(times), 0.25);
    for (const Typical& each : alike)
      slowdowns[each.communicator] = std::max(slowdowns[each.communicator], each.time_ns / usual);
  }
  return slowdowns;
}

Subject subject_of(const LoggedCommunicator& communicator) {
  return Subject::other(communicator.row.id);
}

class Intersection {
 public:
  Intersection(const InspectorLog& log, const Slowdowns& slowdowns)
      : log_(log), slowdowns_(slowdowns) {
    for (const auto& [communicator, slowdown] : slowdowns) {
      if (slowdown >= slow_ratio) unexplained_.push_back(communicator);
      // One that is nearly slow clears nobody.
      if (slowdown < (1 + slow_ratio) / 2 && communicator->row.nodes > 1)
        for (const auto& [rank, process] : communicator->processes) has_good_nic_.insert(process);
    }
  }

  std::vector<Finding> find() && {
    std::vector<Finding> findings;
    while (auto finding = name_next_host()) findings.push_back(std::move(*finding));
    if (!unexplained_.empty()) findings.push_back(about_the_rest());
    return findings;
  }

 private:
  using Communicators = std::vector<const LoggedCommunicator*>;

  /// A rank that is fast between hosts elsewhere does not slow this one. A missing log may be the
  /// cause's.
  [[nodiscard]] std::set<std::string> suspects_in(const LoggedCommunicator& communicator) const {
    std::set<std::string> hosts;
    for (const auto& [rank, process] : communicator.processes)
      if (communicator.row.nodes == 1 || !has_good_nic_.contains(process))
        hosts.insert(log_.processes[process].host);
    if (std::ssize(log_.hosts_of(communicator)) < communicator.row.nodes)
      hosts.insert("a host with no log");
    return hosts;
  }

  [[nodiscard]] std::set<std::string> common_suspects(const Communicators& slow) const {
    std::set<std::string> common = suspects_in(*slow.front());
    for (const LoggedCommunicator* communicator : slow)
      std::erase_if(common, [own = suspects_in(*communicator)](const std::string& host) {
        return !own.contains(host);
      });
    return common;
  }

  [[nodiscard]] double worst_of(const Communicators& slow) const {
    double worst = 0;
    for (const LoggedCommunicator* communicator : slow)
      worst = std::max(worst, slowdowns_.at(communicator));
    return worst;
  }

  /// The host in most of them, if no other is in all of those.
  std::optional<Finding> name_next_host() {
    std::map<std::string, Communicators> slow_at;
    for (const LoggedCommunicator* communicator : unexplained_)
      for (const std::string& host : suspects_in(*communicator))
        slow_at[host].push_back(communicator);
    std::erase_if(slow_at, [&](const auto& entry) {
      return !log_.hosts_of(*entry.second.front()).contains(entry.first) ||
             common_suspects(entry.second).size() > 1;
    });
    if (slow_at.empty()) return std::nullopt;
    const auto& [host, slow] = *std::ranges::max_element(
        slow_at, {}, [](const auto& entry) { return entry.second.size(); });
    Finding finding{
        codes::slow_host,
        Severity::warning,
        {Subject::of_host(host)},
        fmt::format("{} is the only host that can explain {}, which take up to {:.2f} times as "
                    "long as others of their shape.",
                    host, counted(std::ssize(slow), "slow communicator"), worst_of(slow)),
        "Test it with `crosstalk accept`, beside healthy hosts.",
        {{"communicators", static_cast<double>(slow.size())}, {"slowdown", worst_of(slow)}}};
    std::erase_if(unexplained_, [&, &slow = slow](const LoggedCommunicator* each) {
      return std::ranges::count(slow, each) > 0;
    });
    return finding;
  }

  [[nodiscard]] Finding about_the_rest() const {
    Finding finding{codes::slow_communicator, Severity::warning};
    for (const LoggedCommunicator* communicator : unexplained_)
      finding.subjects.push_back(subject_of(*communicator));
    const std::set<std::string> common = common_suspects(unexplained_);
    finding.summary = fmt::format(
        "{}: up to {:.2f} times as slow as others of their shape. {}.", some_of(finding.subjects),
        worst_of(unexplained_),
        common.empty()
            ? "No one host can explain that"
            : "The logs cannot tell between " + some_of(std::vector(common.begin(), common.end())));
    finding.advice =
        "Look for congestion with `crosstalk watch`, or test their hosts with `crosstalk accept`.";
    finding.evidence["slowdown"] = worst_of(unexplained_);
    return finding;
  }

  const InspectorLog& log_;
  const Slowdowns& slowdowns_;
  Communicators unexplained_;
  std::set<int> has_good_nic_;
};

}  // namespace

std::vector<Finding> find_slow_communicators(const InspectorLog& log) {
  const Slowdowns whole = slowdowns_since(log, 0);
  if (whole.empty())
    return {
        {codes::not_compared,
         Severity::warning,
         {},
         fmt::format(
             "No two communicators made {} calls of one kind and size, so none can be called slow.",
             fewest_calls)}};
  std::vector<Finding> findings = Intersection(log, whole).find();
  // A fault that began late moves no median of the whole.
  for (const int part : {4, 16})
    if (findings.empty())
      findings =
          Intersection(log, slowdowns_since(log, log.length_ns - log.length_ns / part)).find();
  const auto uncompared =
      std::ranges::count_if(log.communicators, [&](const LoggedCommunicator& each) {
        return !each.calls.empty() && !whole.contains(&each);
      });
  const bool misses_fabric =
      std::ranges::any_of(log.communicators,
                          [](const LoggedCommunicator& each) { return each.row.nodes > 1; }) &&
      std::ranges::none_of(whole, [](const auto& each) { return each.first->row.nodes > 1; });
  if (misses_fabric)
    findings.push_back(
        {codes::not_compared,
         Severity::warning,
         {},
         "No communicator between hosts has another of its shape, so the fabric was not judged.",
         "See the bandwidth over time, with `crosstalk report --html`."});
  else if (uncompared > 0)
    findings.push_back(
        {.code = codes::not_compared,
         .summary = fmt::format("{} had too few calls, or no other of the same shape.",
                                counted(uncompared, "communicator"))});
  return findings;
}

}  // namespace crosstalk
