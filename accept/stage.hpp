#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "accept/cluster_prober.hpp"
#include "accept/context.hpp"
#include "accept/found_paths.hpp"
#include "analysis/reports/verdict/verdict.hpp"

namespace crosstalk {

/// Long enough for a connection to be warm, and for a stall of a few milliseconds not to count.
inline constexpr StreamTiming link_test_timing{.warmup = std::chrono::milliseconds(100),
                                               .window = std::chrono::milliseconds(200)};
inline constexpr StreamTiming quick_test_timing{.warmup = std::chrono::milliseconds(50),
                                                .window = std::chrono::milliseconds(100)};

/// Which NICs reach each other.
struct NicReach {
  std::vector<int> opened_ranks;    ///< all that could open their NICs, also where they share one
  std::vector<int> ranks;           ///< one for each NIC that is fit to test, in the fabric's order
  std::set<int> lost_ranks;         ///< those of them that reach no peer
  std::vector<Location> locations;  ///< by rank; on a single host, each RDMA port stands for a host
  std::vector<RankPair> pairs;      ///< in each direction
  std::set<RankPair> added_pairs;   ///< those of them that only --all-pairs asks for
  bool has_separate_rails = false;
  std::optional<double> usual_latency_s;
};

/// By rank.
struct TestedBonds {
  std::map<int, Rate> cable_rates;    ///< a flow keeps to one cable
  std::map<int, int> passed_members;  ///< of the bonds whose members all passed in both directions

  [[nodiscard]] bool has_passed(std::optional<int> rank) const {
    return rank && passed_members.contains(*rank);
  }
};

/// Whether flows take the paths that traces or tables give.
struct PathTrust {
  bool holds = true;
  bool spreads = false;  ///< each flow is split over all its paths
};

/// What the links reached from host memory.
struct LinkBandwidth {
  double usual_rate_bps = 0;
  std::map<int, double> usual_shares;  ///< of line rate, by `PathTest::kind`
  std::vector<bool> is_healthy;        ///< for each of `single_streams`: all its links passed
  int links = 0;
  int links_covered = 0;
  std::map<std::string, double> link_shares;
  std::map<std::string, double> link_rates_bps;  ///< of those that were covered
  // Those that passed in both directions:
  std::set<std::string> healthy_links;
  std::set<int> healthy_ranks;
};

/// What one stage found, or all of them so far.
struct StageResult {
  std::vector<Finding> findings;
  std::vector<std::string> untested;  ///< each "what, because why"
  std::vector<PairRow> pairs;
  int rounds = 0;
  bool has_tested = false;               ///< anything, where it has no pairs to show for it
  std::vector<std::string> out_of_time;  ///< what the budget left untested

  // What later stages build on. Each is set by one stage, unless that had nothing to test.
  std::optional<std::vector<int>> ranks_with_link;
  std::optional<std::set<int>> lossless_ranks;
  std::optional<std::set<int>> slow_hosts;
  std::optional<NicReach> reach;  ///< the test of bonds then takes out those that are faulty
  std::optional<TestedBonds> bonds;
  std::optional<FoundPaths> paths;
  std::optional<PathTrust> trust;
  std::optional<LinkBandwidth> bandwidth;

  void add(StageResult later);
  void leave_untested(std::string what);
  /// Whether an error has one of these codes.
  [[nodiscard]] bool has_fault(std::initializer_list<FindingCode> wanted) const;
};

struct StageInput {
  const AcceptContext& context;
  const StageResult& earlier;
  ClusterProber& prober;

  /// Once it is false, `result` says that `what` went untested.
  bool has_time_for(const std::string& what, StageResult& result) const;
  /// What one stream can reach through a typical NIC.
  [[nodiscard]] std::optional<Rate> stream_rate() const;
  /// The hosts that no error names. None where a job could hang on a fault that is no host's.
  [[nodiscard]] std::vector<int> healthy_hosts() const;
};

using Stage = StageResult(const StageInput&);

}  // namespace crosstalk
