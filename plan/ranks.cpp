#include "plan/ranks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "placement/min_cut.hpp"
#include "placement/placements.hpp"
#include "plan/training_job.hpp"

namespace crosstalk {
namespace {

constexpr int smallest_job = 2;

const Placement& placement_of(const JobSettings& job) {
  const auto find = [](std::string_view name) { return &find_placement(name); };
  return *job.own.get("placement", find).value_or(&find_placement("packed"));
}

/// Pod by pod, rack by rack and host by host, so that a ring leaves each of them once however the
/// launcher mapped the ranks.
std::vector<int> in_fabric_order(std::span<const Location> locations) {
  std::vector<int> ranks(locations.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::stable_sort(ranks, {}, [&](int rank) {
    const Location& at = locations[rank];
    return std::tuple(at.pod, at.rack, at.nic - at.rail, at.host, at.rail);
  });
  return ranks;
}

class RankPool {
 public:
  RankPool(const std::vector<JobSettings>& jobs, const Cluster& cluster,
           std::span<const Location> locations, Seed seed, const DraftJob& draft)
      : jobs_(jobs),
        cluster_(cluster),
        locations_(locations),
        seed_(seed),
        draft_(draft),
        order_(in_fabric_order(locations)),
        owner_(cluster.ranks()),
        by_host_(cluster.hosts.size()) {
    for (const int rank : order_) by_host_[cluster.host_of_rank[rank]].push_back(rank);
    for (const std::string& host : cluster.hosts) hosts_.add(host);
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

  /// The first free rank of each rack listed, counting the launch's racks from 0.
  std::vector<int> take_from_racks(const JobSettings& job, std::string_view list) {
    if (!cluster_.fabric) throw InputError("it needs to know the racks; add --fabric");
    auto racks = group_by(order_, locations_, &Location::rack);
    for (std::vector<int>& rack : racks)
      std::erase_if(rack, [&](int rank) { return owner_[rank] != nullptr; });
    std::vector<int> ranks;
    for (const int rack : parse_rank_list(list)) {
      if (rack >= std::ssize(racks) || racks[rack].empty())
        throw InputError("rack {} has no free rank; the launch has {}, counted from 0", rack,
                         counted(std::ssize(racks), "rack"));
      ranks.push_back(racks[rack].front());
      racks[rack].erase(racks[rack].begin());
    }
    return take(job, ranks);
  }

  [[nodiscard]] int parse_count(std::string_view text) const {
    if (!trim(text).ends_with('%')) return static_cast<int>(parse_integer(text, 1, most_ranks));
    const auto units = std::lround(parse_percentage(text) * cluster_.ranks() / share_unit_);
    return std::max(static_cast<int>(units), smallest_job) * share_unit_;
  }

  [[nodiscard]] int equal_share(int sharers) const {
    const int free = free_ranks();
    const int whole_units = free / share_unit_ / sharers * share_unit_;
    return std::max(sharers > 1 && whole_units > 0 ? whole_units : free / sharers, smallest_job);
  }

  /// Unless `is_exact`, a placement that has room for fewer may give fewer.
  std::vector<int> take_some(const JobSettings& job, int count, bool is_exact) {
    const Placement& placement = placement_of(job);
    if (placement.needs_fabric && !cluster_.fabric)
      throw InputError("placement {} needs to know the racks; add --fabric", placement.name);
    int unit = count % share_unit_ == 0 && placement.name != "rail" ? share_unit_ : 1;
    if (std::ssize(free_units(unit)) * unit < count) unit = 1;
    const FreeRanks offer{locations_, free_units(unit), static_cast<std::size_t>(count / unit),
                          seed_.with("placement").with(job.name)};
    if (offer.free.size() < offer.wanted)
      throw InputError("job {} needs {}, but {} of the {} launched are free; launch more{}",
                       job.name, counted(count, "rank"), offer.free.size(), cluster_.ranks(),
                       launch_hint());
    std::vector<int> ranks = with_mates(placement.choose(offer), unit);
    if (std::ssize(ranks) < (is_exact ? count : smallest_job))
      throw InputError(
          "job {} needs {}, but there is room for {} {}; use another count or placement", job.name,
          counted(is_exact ? count : smallest_job, "rank"), ranks.size(), placement.limit);
    if (placement.name == "min-cut") ranks = cut_least(job, with_mates(offer.free, unit), ranks);
    return take(job, ranks);
  }

  [[nodiscard]] int free_ranks() const {
    return static_cast<int>(std::ranges::count(owner_, nullptr));
  }

 private:
  [[nodiscard]] std::string launch_hint() const {
    return fmt::format(
        ", as in `mpirun -np {} crosstalk run ...`",
        std::max(cluster_.ranks() + 1, smallest_job * static_cast<int>(jobs_.size())));
  }

  [[nodiscard]] std::size_t find_host(const std::string& name) const {
    const std::vector<int> matches = hosts_.find(name);
    if (matches.empty())
      throw InputError("no rank was launched on {}; add it to the launch, or use hosts like {}",
                       name, cluster_.hosts.front());
    if (matches.size() > 1)
      throw InputError("{} could be {} or {}; give the full name", name, cluster_.hosts[matches[0]],
                       cluster_.hosts[matches[1]]);
    return matches.front();
  }

  /// The free ranks, or where `unit` is a host's ranks, the first of each host that is all free.
  [[nodiscard]] std::vector<int> free_units(int unit) const {
    const auto is_free = [&](int rank) { return owner_[rank] == nullptr; };
    std::vector<int> units;
    for (const int rank : order_) {
      const std::vector<int>& mates = by_host_[cluster_.host_of_rank[rank]];
      if (unit == 1 ? is_free(rank) : rank == mates.front() && std::ranges::all_of(mates, is_free))
        units.push_back(rank);
    }
    return units;
  }

  [[nodiscard]] std::vector<int> with_mates(const std::vector<int>& units, int unit) const {
    if (unit == 1) return units;
    std::vector<int> ranks;
    for (const int first : units)
      for (const int rank : by_host_[cluster_.host_of_rank[first]]) ranks.push_back(rank);
    return ranks;
  }

  [[nodiscard]] std::vector<int> cut_least(const JobSettings& settings,
                                           const std::vector<int>& free,
                                           const std::vector<int>& packed) const {
    const Job job = draft_(settings, packed);
    if (job.pattern->is_opaque())
      throw InputError("min-cut needs the job's flows, and {} chooses its own; use packed",
                       job.pattern->name);
    std::vector<int> ranks =
        place_by_min_cut(job.pattern->demand(job.workload), locations_, free, job.ranks);
    // The positions that rail-allreduce keeps on one host must stay together.
    const int rails = job.workload.rails;
    const auto hosts = group_by(ranks, locations_, &Location::host);
    const bool keeps_hosts =
        std::ranges::all_of(hosts, [&](const auto& host) { return std::ssize(host) == rails; }) &&
        count_distinct(locations_of(ranks, locations_), &Location::host) == std::ssize(hosts);
    return !job.pattern->needs_equal_hosts || keeps_hosts ? ranks : packed;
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
        throw InputError("rank {} is already in job {}; each job needs ranks of its own", rank,
                         owner_[rank]->name);
      owner_[rank] = &job;
    }
    if (ranks.size() < smallest_job)
      throw InputError("job {} has one rank, and needs at least two", job.name);
    return ranks;
  }

  const std::vector<JobSettings>& jobs_;
  const Cluster& cluster_;
  std::span<const Location> locations_;
  Seed seed_;
  const DraftJob& draft_;
  std::vector<int> order_;
  std::vector<const JobSettings*> owner_;
  std::vector<std::vector<int>> by_host_;
  HostIndex hosts_;
  int share_unit_ = 1;  ///< shares are rounded to this many ranks
};

std::vector<int> take_named_ranks(RankPool& pool, const JobSettings& job) {
  auto ranks =
      job.own.get("ranks", [&](std::string_view list) { return pool.take_listed(job, list); });
  if (!ranks)
    ranks = job.own.get("hosts", [&](std::string_view list) { return pool.take_hosts(job, list); });
  if (!ranks)
    ranks = job.own.get("racks",
                        [&](std::string_view list) { return pool.take_from_racks(job, list); });
  if (ranks && job.own.find("placement") != nullptr)
    throw InputError("{}: this job names its own ranks, so there is nothing to place; use count",
                     job.own.place_of("placement"));
  if (ranks && job.own.find("max_count") != nullptr)
    throw InputError("{}: this job names its own ranks, so there is nothing to limit; use count",
                     job.own.place_of("max_count"));
  return ranks.value_or(std::vector<int>{});
}

int most_ranks_of(const JobSettings& job) {
  const auto parse = [](std::string_view text) {
    return parse_integer(text, smallest_job, most_ranks);
  };
  return static_cast<int>(job.own.get("max_count", parse).value_or(most_ranks));
}

std::vector<int> take_counted_ranks(RankPool& pool, const JobSettings& job) {
  const int most = most_ranks_of(job);
  const auto take = [&](std::string_view count) {
    return pool.take_some(job, std::min(pool.parse_count(count), most), true);
  };
  return job.own.get("count", take).value_or(std::vector<int>{});
}

/// A job on a rail takes all of it, and a training job no more than its degrees can use.
std::vector<int> take_share(RankPool& pool, const JobSettings& job, int sharers) {
  const int share = placement_of(job).name == "rail" ? std::max(pool.free_ranks(), smallest_job)
                                                     : pool.equal_share(sharers);
  const int count = std::min({share, full_rank_count(job).value_or(share), most_ranks_of(job)});
  return located(job.origin, [&] { return pool.take_some(job, count, false); });
}

}  // namespace

std::optional<std::string> placement_name(const JobSettings& job) {
  for (const char* key : {"ranks", "hosts", "racks"})
    if (job.own.find(key) != nullptr) return std::nullopt;
  return std::string(placement_of(job).name);
}

std::vector<std::vector<int>> assign_ranks(const std::vector<JobSettings>& jobs,
                                           const Cluster& cluster,
                                           std::span<const Location> locations, Seed seed,
                                           const DraftJob& draft) {
  // What is wrong with a job is said now, so that no other key's place is put before it.
  for (const JobSettings& job : jobs) placement_of(job);
  RankPool pool(jobs, cluster, locations, seed, draft);
  std::vector<std::vector<int>> assigned(jobs.size());
  for (const auto take : {take_named_ranks, take_counted_ranks})
    for (std::size_t i = 0; i < jobs.size(); ++i)
      if (assigned[i].empty()) assigned[i] = take(pool, jobs[i]);

  auto sharers = static_cast<int>(std::ranges::count(assigned, std::vector<int>{}));
  for (std::size_t i = 0; i < jobs.size(); ++i)
    if (assigned[i].empty()) assigned[i] = take_share(pool, jobs[i], sharers--);
  return assigned;
}

}  // namespace crosstalk
