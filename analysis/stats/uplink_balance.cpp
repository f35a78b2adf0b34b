#include "analysis/stats/uplink_balance.hpp"

#include "analysis/stats/recorded_links.hpp"

namespace crosstalk {
namespace {

struct UplinkLoad {
  double flows = 0;
  double bytes_per_second = 0;
};

UplinkBalance balance_of(const std::map<int, UplinkLoad>& used, double uplinks) {
  UplinkLoad total;
  double most_flows = 0;
  double squares = 0;
  for (const auto& [link, load] : used) {
    total = {total.flows + load.flows, total.bytes_per_second + load.bytes_per_second};
    most_flows = std::max(most_flows, load.flows);
    squares += load.bytes_per_second * load.bytes_per_second;
  }
  return {most_flows * uplinks / total.flows,
          squares > 0 ? total.bytes_per_second * total.bytes_per_second / (uplinks * squares) : 1};
}

std::optional<UplinkBalance> worst_in(const Measurements& run, const std::map<int, JobTrial>& jobs,
                                      RecordedLinks& links) {
  std::map<std::pair<int, int>, std::map<int, UplinkLoad>> by_switch;
  for (const auto& [job, trial] : jobs) {
    if (!trial.knows_all_paths || trial.mean_s <= 0) return std::nullopt;
    for (const auto& [direction, flows] : trial.link_flows) {
      const auto place = links.uplink_place(run.links.name(direction.link()));
      if (!place) return std::nullopt;
      if (!direction.is_up() || place->second < 2) continue;
      UplinkLoad& load = by_switch[*place][direction.link()];
      load.flows += flows;
      load.bytes_per_second += trial.link_bytes.at(direction) / trial.mean_s;
    }
  }
  std::optional<UplinkBalance> worst;
  for (const auto& [place, used] : by_switch) {
    const UplinkBalance own = balance_of(used, place.second);
    worst = {std::max(own.max_mean_ratio, worst.value_or(own).max_mean_ratio),
             std::min(own.jain_index, worst.value_or(own).jain_index)};
  }
  return worst;
}

}  // namespace

std::map<int, UplinkBalance> uplink_balances(const Measurements& run) {
  RecordedLinks links(run.header);
  std::map<int, UplinkBalance> balances;
  for (int phase = 0; phase < std::ssize(run.trials); ++phase)
    if (const auto worst = worst_in(run, run.trials[phase], links)) balances[phase] = *worst;
  return balances;
}

}  // namespace crosstalk
