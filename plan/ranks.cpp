#include "plan/ranks.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr int smallest_job = 2;

/// Ranks that are handed out together: a host's, or a single one.
using Units = std::vector<std::vector<int>>;

struct Placement {
  std::string_view name;
  /// Which of the `free` units is the `index`th of the `wanted`.
  std::size_t (*pick)(std::size_t index, std::size_t wanted, std::size_t free);
};

constexpr auto placements = std::to_array<Placement>({
    {"packed", [](std::size_t index, std::size_t, std::size_t) { return index; }},
    {"spread", [](std::size_t index, std::size_t wanted,
                  std::size_t free) { return (2 * index + 1) * free / (2 * wanted); }},
});

class RankPool {
 public:
  RankPool(const std::vector<JobSettings>& jobs, const Cluster& cluster)
      : jobs_(jobs), cluster_(cluster), owner_(cluster.ranks()), by_host_(cluster.hosts.size()) {
    for (int rank = 0; rank < cluster.ranks(); ++rank)
      by_host_[cluster.host_of_rank[rank]].push_back(rank);
    for (std::size_t host = 0; host < cluster.hosts.size(); ++host)
      by_short_name_.emplace(short_name(cluster.hosts[host]), host);
    // Jobs that shared a host would share its NIC, and the fabric would not be what was measured.
    const bool hosts_are_alike = std::ranges::all_of(
        by_host_, [&](const auto& ranks) { return ranks.size() == by_host_.front().size(); });
    if (hosts_are_alike && by_host_.size() >= smallest_job * jobs.size())
      share_unit_ = static_cast<int>(by_host_.front().size());
  }

  std::vector<int> take_listed(const JobSettings& job, std::string_view list) {
    return take(job, parse_rank_list(list));
  }

  std::vector<int> take_hosts(const JobSettings& job, std::string_view list) {
    std::vector<int> ranks;
    for (const std::string& name : parse_host_list(list)) {
      const std::vector<int>& local = by_host_[find_host(name)];
      ranks.insert(ranks.end(), local.begin(), local.end());
    }
    return take(job, ranks);
  }

  [[nodiscard]] int parse_count(std::string_view text) const {
    if (!trim(text).ends_with('%')) return static_cast<int>(parse_integer(text, 1, most_ranks));
    const auto units = std::lround(parse_percentage(text) * cluster_.ranks() / share_unit_);
    return std::max(static_cast<int>(units), smallest_job) * share_unit_;
  }

  [[nodiscard]] int equal_share(int sharers) const {
    const int free = static_cast<int>(std::ranges::count(owner_, nullptr));
    const int whole_units = free / share_unit_ / sharers * share_unit_;
    return std::max(sharers > 1 && whole_units > 0 ? whole_units : free / sharers, smallest_job);
  }

  std::vector<int> take_some(const JobSettings& job, int count, const Placement& placement) {
    Units units = free_hosts();
    if (count % share_unit_ != 0 || std::ssize(units) * share_unit_ < count) units = free_ranks();
    if (units.empty() || std::ssize(units) * std::ssize(units.front()) < count)
      throw InputError("job {} needs {}, but {} of the {} launched are free; launch more{}",
                       job.name, counted(count, "rank"), units.size(), cluster_.ranks(),
                       launch_hint());
    const std::size_t wanted = count / units.front().size();
    std::vector<int> ranks;
    for (std::size_t index = 0; index < wanted; ++index)
      for (const int rank : units[placement.pick(index, wanted, units.size())])
        ranks.push_back(rank);
    return take(job, ranks);
  }

 private:
  static std::string short_name(std::string_view host) {
    return lower(host.substr(0, host.find('.')));
  }

  [[nodiscard]] std::string launch_hint() const {
    return fmt::format(
        ", as in `mpirun -np {} crosstalk run ...`",
        std::max(cluster_.ranks() + 1, smallest_job * static_cast<int>(jobs_.size())));
  }

  [[nodiscard]] std::size_t find_host(const std::string& name) const {
    std::vector<std::size_t> matches;
    const auto [first, last] = by_short_name_.equal_range(short_name(name));
    for (auto entry = first; entry != last; ++entry)
      if (same_host(name, cluster_.hosts[entry->second])) matches.push_back(entry->second);
    if (matches.empty())
      throw InputError("no rank was launched on {}; add it to the launch, or use hosts like {}",
                       name, cluster_.hosts.front());
    if (matches.size() > 1)
      throw InputError("{} could be {} or {}; give the full name", name, cluster_.hosts[matches[0]],
                       cluster_.hosts[matches[1]]);
    return matches.front();
  }

  [[nodiscard]] Units free_hosts() const {
    if (share_unit_ == 1) return free_ranks();
    Units units;
    for (const std::vector<int>& ranks : by_host_)
      if (std::ranges::none_of(ranks, [&](int rank) { return owner_[rank]; }))
        units.push_back(ranks);
    return units;
  }

  /// Host by host, so that a ring leaves each host once however the launcher dealt the ranks.
  [[nodiscard]] Units free_ranks() const {
    Units units;
    for (const std::vector<int>& ranks : by_host_)
      for (const int rank : ranks)
        if (owner_[rank] == nullptr) units.push_back({rank});
    return units;
  }

  std::vector<int> take(const JobSettings& job, std::vector<int> ranks) {
    if (const int highest = std::ranges::max(ranks); highest >= cluster_.ranks())
      throw InputError(
          "rank {} is missing from this launch of {}; use ranks 0 to {}, or launch "
          "with `mpirun -np {}`",
          highest, counted(cluster_.ranks(), "rank"), cluster_.ranks() - 1, highest + 1);
    for (const int rank : ranks) {
      if (owner_[rank] == &job) throw InputError("rank {} is listed twice; list it once", rank);
      if (owner_[rank] != nullptr)
        throw InputError("rank {} is already in job {}; give each job ranks of its own", rank,
                         owner_[rank]->name);
      owner_[rank] = &job;
    }
    if (ranks.size() < smallest_job)
      throw InputError("job {} has one rank, so nobody to talk to; give it at least two", job.name);
    return ranks;
  }

  const std::vector<JobSettings>& jobs_;
  const Cluster& cluster_;
  std::vector<const JobSettings*> owner_;
  Units by_host_;
  std::multimap<std::string, std::size_t> by_short_name_;
  int share_unit_ = 1;  ///< shares are rounded to this many ranks
};

Placement placement_of(const JobSettings& job) {
  const auto find = [](std::string_view name) { return find_named(placements, "placement", name); };
  return job.own.get("placement", find).value_or(placements.front());
}

std::vector<int> take_named_ranks(RankPool& pool, const JobSettings& job) {
  auto ranks =
      job.own.get("ranks", [&](std::string_view list) { return pool.take_listed(job, list); });
  if (!ranks)
    ranks = job.own.get("hosts", [&](std::string_view list) { return pool.take_hosts(job, list); });
  if (ranks && job.own.find("placement") != nullptr)
    throw InputError("{}: this job names its own ranks, so there is nothing to place; use count",
                     job.own.place_of("placement"));
  return ranks.value_or(std::vector<int>{});
}

std::vector<int> take_counted_ranks(RankPool& pool, const JobSettings& job) {
  const Placement placement = placement_of(job);
  const auto take = [&](std::string_view count) {
    return pool.take_some(job, pool.parse_count(count), placement);
  };
  return job.own.get("count", take).value_or(std::vector<int>{});
}

}  // namespace

std::vector<std::vector<int>> assign_ranks(const std::vector<JobSettings>& jobs,
                                           const Cluster& cluster) {
  RankPool pool(jobs, cluster);
  std::vector<std::vector<int>> assigned(jobs.size());
  for (const auto take : {take_named_ranks, take_counted_ranks})
    for (std::size_t i = 0; i < jobs.size(); ++i)
      if (assigned[i].empty()) assigned[i] = take(pool, jobs[i]);

  auto sharers = static_cast<int>(std::ranges::count(assigned, std::vector<int>{}));
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (!assigned[i].empty()) continue;
    const Placement placement = placement_of(jobs[i]);
    assigned[i] = located(jobs[i].origin, [&] {
      return pool.take_some(jobs[i], pool.equal_share(sharers--), placement);
    });
  }
  return assigned;
}

}  // namespace crosstalk
