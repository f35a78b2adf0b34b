#pragma once

#include <string_view>
#include <vector>

#include "bench/paths/mpi_prober.hpp"
#include "topology/fabric_routes.hpp"
#include "topology/tracing/trace_map.hpp"

namespace crosstalk {

/// The paths that one flow is known to have.
struct KnownPaths {
  std::string_view learnt = "unknown";
  std::vector<Path> paths;
  // For each path:
  std::vector<int> entropy_indices;
  std::vector<std::string> hops;
};

struct Discovery {
  std::map<FlowKey, KnownPaths> flows;
  std::vector<Trace> traces;
  TraceMap map;  ///< of those
};

struct PathQuery {
  Prober::Search search;
  const TransportOptions* transport = nullptr;
};

/// Finds flows' paths by probes, by InfiniBand's forwarding tables, or from a blueprint that leaves
/// no choice. For the leader of `prober`.
class PathFinder {
 public:
  PathFinder(Prober& prober, const ProbeMemory& memory, const ProbeEndpoint& own, LinkTable& links,
             bool may_trace)
      : prober_(prober), memory_(memory), own_(own), links_(links), may_trace_(may_trace) {}

  /// Adds to what it has found before. More traces may show two switches to be one, and rename
  /// their links.
  const Discovery& find(const std::vector<PathQuery>& queries);

 private:
  void trace(const std::vector<PathQuery>& queries);
  void read_blueprint(const PathQuery& query, Routes& routes);

  Prober& prober_;
  const ProbeMemory& memory_;
  const ProbeEndpoint& own_;
  LinkTable& links_;
  bool may_trace_;
  Discovery found_;
};

}  // namespace crosstalk
