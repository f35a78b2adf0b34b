#include "model/max_min.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <span>
#include <utility>

namespace crosstalk {
namespace {

constexpr double full_link = 1 + 1e-9;
constexpr std::int64_t whole_link = 1 << 30;

/// The two tightest limits on a job's pace, so that each link can be told what the others allow.
struct Limits {
  double lowest = 0;
  double second = 0;
  int lowest_link = -1;

  [[nodiscard]] double without(int link) const { return link == lowest_link ? second : lowest; }
  void add(int link, double pace) {
    second = std::min(second, std::max(lowest, pace));
    if (pace < lowest) *this = {pace, second, link};
  }
};

/// A running turn's flows on one link.
struct Active {
  int order;
  double wanted;  ///< the share of the link that one of its flows could use
  int place;
  double flows;
  double flow_seconds;

  auto operator<=>(const Active&) const = default;
};

/// Water-filling: flows that are held back elsewhere get what they can use, and the others share
/// the rest equally.
double fair_share(std::span<const Active> sorted, double left) {
  double flows = 0;
  for (const Active& each : sorted) flows += each.flows;
  for (std::size_t i = 0; i + 1 < sorted.size() && sorted[i].wanted * flows < left; ++i) {
    left -= sorted[i].wanted * sorted[i].flows;
    flows -= sorted[i].flows;
  }
  return left / flows;
}

/// Level by level, from the highest.
void divide(int link, std::vector<Active>& active, std::vector<Limits>& limits) {
  constexpr double starvation = 1e-6;
  std::sort(active.begin(), active.end());
  double left = 1;
  for (auto first = active.begin(); first != active.end();) {
    const auto end = std::find_if(first, active.end(),
                                  [&](const Active& each) { return each.order != first->order; });
    const double share = fair_share({first, end}, std::max(left, starvation));
    for (; first != end; ++first) {
      limits[first->place].add(link, share / first->flow_seconds);
      left -= std::min(share, first->wanted) * first->flows;
    }
  }
}

template <class Item>
void keep_distinct(std::vector<Item>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

Sharing::Sharing(const std::vector<Contender>& jobs)
    : jobs_(jobs), uses_(jobs.size()), places_(jobs.size(), -1) {
  for (int job = 0; job < std::ssize(jobs) && jobs.size() > 1; ++job)
    for (int turn = 0; turn < std::ssize(jobs[job].turns); ++turn)
      for (const LinkUse& use : jobs[job].turns[turn].uses) {
        const int index = use.direction.index();
        if (index >= std::ssize(links_)) links_.resize(index + 1);
        links_[index].push_back({job, turn, use.seconds, use.flow_seconds});
      }
  std::erase_if(links_, [&](const Claims& claims) { return !can_overload(claims); });
  keep_distinct(links_);
  for (int link = 0; link < std::ssize(links_); ++link)
    for (const Claim& claim : links_[link])
      uses_[claim.job].push_back(
          {link, claim.turn, static_cast<std::int64_t>(load_of(claim) * whole_link)});
  loads_.resize(links_.size());
}

bool Sharing::can_overload(const Claims& claims) const {
  double load = 0;
  double most = 0;  // of one job's turns
  for (std::size_t i = 0; i < claims.size(); ++i) {
    most = std::max(most, load_of(claims[i]));
    if (i + 1 == claims.size() || claims[i + 1].job != claims[i].job)
      load += std::exchange(most, 0);
  }
  return load > full_link;
}

std::set<int> Sharing::jobs_that_meet() const {
  std::set<int> jobs;
  for (int job = 0; job < std::ssize(jobs_); ++job)
    if (!uses_[job].empty()) jobs.insert(job);
  return jobs;
}

const std::vector<double>& Sharing::paces(const std::vector<Running>& running) {
  constexpr std::size_t most_remembered = 1 << 22;
  if (solved_.size() * running.size() > most_remembered) solved_.clear();
  const auto known = solved_.find(running);
  return known != solved_.end() ? known->second : solved_[running] = solve(running);
}

void Sharing::count_load(Running turn, int sign) {
  work_done_ += std::ssize(uses_[turn.job]);
  for (const Use& use : uses_[turn.job]) {
    if (use.turn != turn.turn) continue;
    const bool was_overloaded = loads_[use.link] > whole_link;
    loads_[use.link] += sign * use.load;
    if (was_overloaded && loads_[use.link] <= whole_link) overloaded_.erase(use.link);
    if (!was_overloaded && loads_[use.link] > whole_link) overloaded_.insert(use.link);
  }
}

std::vector<Sharing::Claims> Sharing::overloaded_links(const std::vector<Running>& running) {
  // Few turns change from one moment to the next.
  std::vector<Running> ended;
  std::vector<Running> begun;
  std::ranges::set_difference(loaded_, running, std::back_inserter(ended));
  std::ranges::set_difference(running, loaded_, std::back_inserter(begun));
  for (const Running turn : ended) count_load(turn, -1);
  for (const Running turn : begun) count_load(turn, 1);
  loaded_ = running;

  for (int place = 0; place < std::ssize(running); ++place) places_[running[place].job] = place;
  std::vector<Claims> overloaded;
  for (const int link : overloaded_) {
    work_done_ += std::ssize(links_[link]);
    Claims& active = overloaded.emplace_back();
    for (const Claim& claim : links_[link])
      if (const int own = places_[claim.job]; own >= 0 && running[own].turn == claim.turn)
        active.push_back({own, claim.turn, claim.seconds, claim.flow_seconds});
  }
  for (const Running& each : running) places_[each.job] = -1;
  keep_distinct(overloaded);
  return overloaded;
}

std::vector<double> Sharing::solve(const std::vector<Running>& running) {
  constexpr int most_rounds = 64;
  const std::vector<Claims> links = overloaded_links(running);
  std::vector<Limits> unshared;
  unshared.reserve(running.size());
  for (const auto [job, turn] : running) {
    const double pace = 1 / jobs_[job].turns[turn].shortest_s;
    unshared.push_back({pace, pace});
  }
  std::vector<Limits> limits = unshared;
  std::vector<Active> active;
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<Limits> next = unshared;
    for (int link = 0; link < std::ssize(links); ++link) {
      work_done_ += std::ssize(links[link]);
      active.clear();
      for (const Claim& claim : links[link])
        active.push_back({-jobs_[running[claim.job].job].level,
                          limits[claim.job].without(link) * claim.flow_seconds, claim.job,
                          claim.seconds / claim.flow_seconds, claim.flow_seconds});
      divide(link, active, next);
    }
    const bool is_settled = std::ranges::equal(limits, next, [](auto one, auto other) {
      return std::abs(one.lowest - other.lowest) <= 1e-9 * one.lowest &&
             std::abs(one.second - other.second) <= 1e-9 * one.second;
    });
    limits = std::move(next);
    if (is_settled) break;
  }
  std::vector<double> paces(limits.size());
  std::ranges::transform(limits, paces.begin(), &Limits::lowest);
  return paces;
}

}  // namespace crosstalk
