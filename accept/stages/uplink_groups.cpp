#include <algorithm>

#include "accept/search/link_findings.hpp"
#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "analysis/stats/statistics.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

/// A test sends from all the healthy NICs of one leaf to those of another.
class UplinkGroupTest {
 public:
  explicit UplinkGroupTest(const StageInput& input)
      : input_(input),
        fabric_(*input.context.blueprint()),
        routes_(fabric_),
        trust_(input.earlier.trust.value_or(PathTrust{})),
        named_{LinkTable(&fabric_)} {
    for (const int rank : input.earlier.bandwidth->healthy_ranks)
      if (const auto cables = routes_.adjacency().all(input.context.ends[rank].nic);
          cables.size() == 1)
        ranks_on_[cables.front().node].push_back(rank);
  }

  StageResult run() && {
    add_tests();
    PoolRunner runner(input_, named_.links, pool_,
                      {"uplinks", "uplinks", "the leaves' uplinks as groups"}, result_);
    Localiser localiser = runner.localiser();
    constexpr int partners = 3;
    localiser.cover(partners);
    if (result_.pairs.empty() || !is_spread(localiser)) return std::move(result_);
    const double usual = localiser.usual_shares().begin()->second;
    std::vector<Finding> findings;
    for (const Localiser::Fault& fault :
         localiser.find_faults({{{0, usual * input_.context.limits().min_bandwidth}}}))
      if (!fault.lies_beyond && !fault.is_starved)
        findings.push_back(link_finding(input_, named_, runner, fault, usual));
    add_unless_widespread(result_.findings, findings, static_cast<int>(ranks_on_.size()),
                          "leaves' uplinks are slow");
    return std::move(result_);
  }

 private:
  /// Nothing if one has no rate.
  [[nodiscard]] std::optional<double> capacity_of(int leaf) const {
    double sum = 0;
    for (const auto& uplink : routes_.adjacency().switches(leaf)) {
      const auto rate = fabric_.known_rate(uplink.link);
      if (!rate) return std::nullopt;
      sum += rate->bits_per_second;
    }
    return sum;
  }

  /// Only within a pod, where no other link is on the way.
  void add_tests() {
    constexpr int partners = 4;
    for (auto from = ranks_on_.begin(); from != ranks_on_.end(); ++from) {
      int added = 0;
      for (auto to = std::next(from); added < partners; ++to) {
        if (to == ranks_on_.end()) to = ranks_on_.begin();
        if (to == from) break;
        if (routes_.hops(from->first, to->first) == 2 && add_test(from->first, to->first)) ++added;
      }
    }
  }

  bool add_test(int from, int to) {
    // Fewer hashed flows may miss each other by chance, and pass for spread ones.
    constexpr std::size_t least_hashed = 8;
    const std::size_t count = std::min(ranks_on_.at(from).size(), ranks_on_.at(to).size());
    const auto stream_rate = input_.stream_rate();
    const auto narrower = std::min(capacity_of(from), capacity_of(to));
    if (!stream_rate || !narrower || (!trust_.spreads && count < least_hashed)) return false;
    const auto group_of = [&](int leaf) {
      return named_.links.link(
          fabric_.link_group_name(routes_.adjacency().switches(leaf).front().link));
    };
    pool_.tests.push_back(
        {.parts = {LinkDirection::up(group_of(from)), LinkDirection::down(group_of(to))}});
    const Rate each{std::min(stream_rate->bits_per_second, *narrower / static_cast<double>(count))};
    std::vector<Leg>& legs = pool_.legs.emplace_back();
    for (std::size_t i = 0; i < count; ++i)
      legs.push_back({.pair = {ranks_on_.at(from)[i], ranks_on_.at(to)[i]}, .line_rate = each});
    return true;
  }

  /// If not, it says so.
  bool is_spread(const Localiser& localiser) {
    std::vector<double> shares;
    for (const auto& part : localiser.best_shares()) shares.push_back(part.second);
    const double share = lower_median(shares);
    const double usual = localiser.usual_shares().begin()->second;
    if (std::min(share, usual) >= input_.context.limits().min_bandwidth *
                                      input_.earlier.bandwidth->usual_shares.begin()->second)
      return true;
    const std::string measured =
        fmt::format("most leaves' uplinks together reach {:.0f}% of their rate", 100 * usual);
    if (fabric_.forwarding == Forwarding::adaptive)
      result_.findings.push_back(
          {codes::fabric_wide,
           Severity::error,
           {},
           fmt::format("The fabric file says that routing is adaptive, but {}.", measured),
           "Check that adaptive routing is on for the test's traffic class or service level."});
    else
      result_.leave_untested(fmt::format(
          "each leaf's uplinks as a group, because hashed flows collide: {}", measured));
    return false;
  }

  const StageInput& input_;
  const Fabric& fabric_;
  Routes routes_;
  PathTrust trust_;
  FoundPaths named_;
  std::map<int, std::vector<int>> ranks_on_;  ///< by leaf
  TestPool pool_;
  StageResult result_;
};

}  // namespace

/// Where no stream can be held to one uplink, fills all of a leaf's at once.
StageResult fill_uplink_groups(const StageInput& input) {
  const Fabric* fabric = input.context.blueprint();
  const auto& bandwidth = input.earlier.bandwidth;
  if (fabric == nullptr || !bandwidth) return {};
  for (int link = 0; link < std::ssize(fabric->links); ++link)
    if (fabric->tier_of(fabric->links[link].lower) == 1 &&
        bandwidth->link_shares.contains(fabric->link_name(link)))
      return {};
  return UplinkGroupTest(input).run();
}

}  // namespace crosstalk
