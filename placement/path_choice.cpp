#include "placement/path_choice.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace crosstalk {
namespace {

using Aim = PathOptions::Aim;
using CandidatePath = PathOptions::CandidatePath;

/// So that sums of the same shares are equal in any order.
std::int64_t in_ticks(double share) { return std::llround(share * 0x1p24); }

class Chooser {
 public:
  Chooser(std::span<const PathOptions> flows, Seed seed)
      : flows_(flows), seed_(seed), chosen_(flows.size()) {
    for (const PathOptions& flow : flows) {
      std::map<LinkDirection, std::size_t> uses;
      for (const CandidatePath& candidate : flow.candidates)
        for (const auto& load : candidate) ++uses[load.direction];
      for (const auto& [direction, count] : uses) {
        if (direction.index() >= std::ssize(links_)) links_.resize(direction.index() + 1);
        links_[direction.index()].is_avoidable |=
            flow.aim != Aim::first && count < flow.candidates.size();
      }
    }
  }

  std::vector<int> choose() && {
    for (const bool is_fixed : {true, false})
      for (int flow = 0; flow < std::ssize(flows_); ++flow)
        if (!flows_[flow].candidates.empty() && (flows_[flow].aim == Aim::first) == is_fixed)
          place(flow, is_fixed ? 0 : best_candidate(flow, taken_by_group(flow)));
    trade_places();
    settle();
    return std::move(chosen_);
  }

 private:
  struct Link {
    std::int64_t load = 0;
    bool is_avoidable = false;
    std::vector<int> movers;
  };

  [[nodiscard]] bool can_move(int flow) const {
    return flows_[flow].aim == Aim::apart && flows_[flow].group < 0 &&
           flows_[flow].candidates.size() > 1;
  }

  void add(int flow, int sign) {
    for (const auto& load : flows_[flow].candidates[chosen_[flow]]) {
      Link& link = links_[load.direction.index()];
      if (!link.is_avoidable) continue;
      by_load_.erase({link.load, load.direction});
      link.load += sign * in_ticks(load.share);
      if (sign < 0)
        std::erase(link.movers, flow);
      else if (can_move(flow))
        link.movers.push_back(flow);
      if (!link.movers.empty()) by_load_.emplace(link.load, load.direction);
      work_ += std::ssize(link.movers);
    }
  }

  void place(int flow, int candidate) {
    chosen_[flow] = candidate;
    add(flow, 1);
  }

  [[nodiscard]] std::set<int> taken_by_group(int flow) const {
    std::set<int> taken;
    int first = flow;
    while (flows_[flow].group >= 0 && first > 0 && flows_[first - 1].group == flows_[flow].group)
      --first;
    const int candidates = static_cast<int>(flows_[flow].candidates.size());
    for (int mate = flow - (flow - first) % candidates; mate < flow; ++mate)
      for (int candidate = 0; candidate < candidates && !flows_[mate].candidates.empty();
           ++candidate)
        if (std::ranges::equal(flows_[flow].candidates[candidate],
                               flows_[mate].candidates[chosen_[mate]], {},
                               &PathOptions::Load::direction, &PathOptions::Load::direction))
          taken.insert(candidate);
    return taken;
  }

  /// For a flow that is on no link. Ties are broken at random.
  int best_candidate(int flow, const std::set<int>& barred) {
    const PathOptions& options = flows_[flow];
    const int sign = options.aim == Aim::apart ? 1 : -1;
    std::tuple<bool, std::int64_t, std::int64_t, std::uint64_t, int> best{true, INT64_MAX, 0, 0, 0};
    for (int candidate = 0; candidate < std::ssize(options.candidates); ++candidate) {
      std::int64_t fullest = 0;
      std::int64_t sum = 0;
      for (const auto& load : options.candidates[candidate])
        if (const Link& link = links_[load.direction.index()]; link.is_avoidable) {
          fullest = std::max(fullest, link.load + in_ticks(load.share));
          sum += link.load;
        }
      best = std::min(best, {barred.contains(candidate), sign * fullest, sign * sum,
                             seed_.with(++work_).bits(), candidate});
    }
    return std::get<4>(best);
  }

  /// Greedy choices get stuck, so a flow on the fullest link must move even if it evicts another.
  void trade_places() {
    constexpr std::int64_t most_work = 30'000'000;
    if (by_load_.empty()) return;
    const auto tries_without_gain = 2000 + 20 * std::ssize(flows_);
    auto best = fullness();
    std::vector<std::pair<int, int>> moves_since_best;
    while (std::ssize(moves_since_best) < tries_without_gain && work_ < most_work) {
      auto fullest = std::prev(by_load_.end());
      std::advance(fullest, -static_cast<int>(seed_.with(++work_).below(fullness().second)));
      const std::vector<int>& movers = links_[fullest->second.index()].movers;
      const int flow = movers[seed_.with(++work_).below(movers.size())];
      moves_since_best.emplace_back(flow, chosen_[flow]);
      add(flow, -1);
      place(flow, best_candidate(flow, {chosen_[flow]}));
      if (by_load_.empty()) return;
      if (fullness() >= best) continue;
      best = fullness();
      moves_since_best.clear();
    }
    for (auto move = moves_since_best.rbegin(); move != moves_since_best.rend(); ++move) {
      add(move->first, -1);
      place(move->first, move->second);
    }
  }

  /// The highest load that a flow could leave, and how many links have it.
  std::pair<std::int64_t, std::int64_t> fullness() {
    const std::int64_t highest = by_load_.rbegin()->first;
    const auto count =
        std::distance(by_load_.lower_bound({highest, LinkDirection()}), by_load_.end());
    work_ += count;
    return {highest, count};
  }

  /// Evens out the links below the fullest.
  void settle() {
    for (int flow = 0; flow < std::ssize(flows_); ++flow) {
      if (!can_move(flow)) continue;
      add(flow, -1);
      place(flow, best_candidate(flow, {}));
    }
  }

  std::span<const PathOptions> flows_;
  Seed seed_;
  std::vector<int> chosen_;
  std::vector<Link> links_;
  std::set<std::pair<std::int64_t, LinkDirection>> by_load_;  ///< the links that a flow could leave
  std::int64_t work_ = 0;
};

std::map<LinkDirection, double> loads_of(std::span<const PathOptions> flows,
                                         std::span<const int> chosen) {
  std::map<LinkDirection, double> loads;
  for (std::size_t flow = 0; flow < flows.size(); ++flow)
    if (!flows[flow].candidates.empty())
      for (const auto& load : flows[flow].candidates[chosen[flow]])
        loads[load.direction] += load.share;
  return loads;
}

}  // namespace

std::vector<int> choose_paths(std::span<const PathOptions> flows, Seed seed) {
  return Chooser(flows, seed).choose();
}

double total_pace(std::span<const PathOptions> flows, std::span<const int> chosen) {
  std::map<LinkDirection, double> loads = loads_of(flows, chosen);
  double total = 0;
  for (std::size_t flow = 0; flow < flows.size(); ++flow) {
    if (flows[flow].candidates.empty()) continue;
    double fullest = 1;
    for (const auto& load : flows[flow].candidates[chosen[flow]])
      fullest = std::max(fullest, loads[load.direction]);
    total += 1 / fullest;
  }
  return total;
}

std::vector<bool> find_crowded(std::span<const PathOptions> flows, std::span<const int> chosen) {
  constexpr double overloaded = 1.15;
  std::map<LinkDirection, double> loads = loads_of(flows, chosen);
  std::vector<bool> is_crowded(flows.size());
  for (std::size_t flow = 0; flow < flows.size(); ++flow)
    is_crowded[flow] =
        flows[flow].aim == PathOptions::Aim::apart && !flows[flow].candidates.empty() &&
        std::ranges::any_of(flows[flow].candidates[chosen[flow]], [&](const auto& load) {
          return loads[load.direction] > overloaded * std::max(load.share, 1.0);
        });
  return is_crowded;
}

}  // namespace crosstalk
