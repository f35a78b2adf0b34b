#pragma once

#include <set>

#include "accept/limits.hpp"
#include "accept/search/pairings.hpp"
#include "analysis/reports/verdict/verdict.hpp"
#include "probing/path_finder.hpp"
#include "bench/time.hpp"

namespace crosstalk {

/// What the stages of an acceptance share on rank 0, which leads them.
struct AcceptContext {
  const RankContext& context;
  const Limits& limits;
  const std::vector<TraceEnd>& ends;
  Verdict& verdict;
  Time deadline;
  bool all_pairs = false;
  std::vector<Location> locations;
  std::vector<int> ranks;  ///< one for each NIC that is fit to test, in the fabric's order
  LinkTable links{context.cluster.fabric.get()};
  std::vector<RankPair> reachable;  ///< each way
  std::set<RankPair> added_pairs;   ///< those of them that only `all_pairs` asks for
  bool has_separate_rails = false;
  std::optional<Rate> planned_host_rate;  ///< of the median launched NIC's cable

  [[nodiscard]] const Fabric* blueprint() const { return context.cluster.fabric.get(); }
  [[nodiscard]] std::optional<Rate> host_rate() const {
    return planned_host_rate ? planned_host_rate : context.cluster.link_rate;
  }
  /// The blueprint's cable of a rank's NIC, or the NIC itself where it has none or several.
  [[nodiscard]] const std::string& cable_of(int rank) const { return cables[rank]; }
  /// Once it is false, the verdict says that `what` went untested.
  bool has_time_for(const std::string& what);

  std::vector<std::string> cables;
};

/// Pings every NIC from partners near and far, and finds those that do not answer or answer late.
void test_reach(AcceptContext& context, Prober& prober);

/// Sets the traced paths beside the blueprint.
void check_wiring(AcceptContext& context, const Discovery& found);

/// Loads every link that the paths cross, and finds the slow ones.
void test_bandwidth(AcceptContext& context, Prober& prober, const Discovery& found);

/// With GPU memory: one NIC of each host at a time, and then all at once.
void test_gpu_memory(AcceptContext& context, Prober& prober, const Discovery& found);

}  // namespace crosstalk
