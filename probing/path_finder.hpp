#pragma once

#include <map>

#include "probing/cluster_view.hpp"
#include "probing/prober.hpp"
#include "topology/fabric_routes.hpp"
#include "topology/tracing/trace_map.hpp"

namespace crosstalk {

/// How a flow's path was learnt.
enum class PathSource { unknown, traced, tables, blueprint, measured };
/// As in the record's /paths/learnt.
std::string_view name_of(PathSource source);

/// The paths that one flow is known to have.
struct KnownPaths {
  PathSource source = PathSource::unknown;
  std::vector<Path> paths;
  // For each path:
  std::vector<int> entropy_indices;
  std::vector<int> traces;  ///< in `Discovery::traces`, where it was traced

  /// Whether switches could send it another way. It needs a path.
  [[nodiscard]] bool has_choice() const {
    return source != PathSource::blueprint && paths.front().size() > 2;
  }
};

struct Discovery {
  std::map<FlowKey, KnownPaths> flows;
  std::vector<Trace> traces;
  TraceMap map;  ///< of those
};

struct PathQuery {
  PathSearch search;
  const TransportOptions* transport = nullptr;
};

/// Finds flows' paths by probes, by InfiniBand's forwarding tables, or from a fabric file that
/// leaves no choice.
class PathFinder {
 public:
  /// `ends` are the cluster's.
  PathFinder(Prober& prober, const ClusterView& cluster, const std::vector<TraceEnd>& ends,
             LinkTable& links, bool may_trace)
      : prober_(prober), cluster_(cluster), ends_(ends), links_(links), may_trace_(may_trace) {}

  /// Adds to what `found` has. More traces may show two switches to be one, and rename their links.
  void find(const std::vector<PathQuery>& queries, Discovery& found) const;

 private:
  void trace(const std::vector<PathQuery>& queries, Discovery& found) const;
  [[nodiscard]] KnownPaths read_fabric(const PathQuery& query, Routes& routes) const;

  Prober& prober_;
  const ClusterView& cluster_;
  const std::vector<TraceEnd>& ends_;
  LinkTable& links_;
  bool may_trace_;
};

}  // namespace crosstalk
