#pragma once

#include <functional>

#include "bench/bootstrap/leader_calls.hpp"
#include "bench/paths/pair_load.hpp"
#include "bench/paths/tracer.hpp"

namespace crosstalk {

/// What one launch's traces remember from one use to the next.
struct Tracing {
  Tracer tracer;
  HopNames names;
  /// For a run, whose fabric is taken not to change between its traces.
  struct Memory {
    std::map<std::string, TracedRoute> of_trial;  ///< by all that switches hash
    std::map<int, RouteSet> by_destination;
  };
  std::optional<Memory> memory;
};

/// Probes the real fabric from rank 0, through the other ranks. Every rank makes one.
class MpiProber final : public Prober {
 public:
  /// `own` is read at each call.
  MpiProber(LeaderCalls& calls, const RankContext& context, const ProbeEndpoint& own,
            Tracing& tracing);
  MpiProber(const MpiProber&) = delete;
  MpiProber& operator=(const MpiProber&) = delete;

  std::vector<Reading<Duration>> ping_with(const std::vector<RankPair>& pairs,
                                           const EntropyIndices& entropy_indices,
                                           Bytes size) override;
  StreamRound watch_streams(const std::vector<RankPair>& pairs,
                            const EntropyIndices& entropy_indices, StreamTiming timing) override;
  std::vector<Trace> trace(const std::vector<PathSearch>& searches) override;
  std::vector<std::vector<BondMember>> read_bonds() override { return read_bonds_together_({}); }
  [[nodiscard]] Seed entropy() const override { return own_.entropy; }

 private:
  struct Nothing {};

  template <class Value, class Convert>
  std::pair<std::vector<Reading<Value>>, std::vector<StreamSigns>> load(const LoadPlan& plan,
                                                                        Convert convert);
  /// Collective.
  std::vector<Trace> trace_own(const std::vector<PathSearch>& searches);
  TracedRoute trace_once(const Tracer::Target& target);

  const RankContext& context_;
  const ProbeEndpoint& own_;
  Tracing& tracing_;
  std::function<LoadReadings(LoadPlan)> load_together_;
  std::function<std::vector<std::vector<Trace>>(std::vector<PathSearch>)> trace_together_;
  std::function<std::vector<std::vector<BondMember>>(Nothing)> read_bonds_together_;
};

}  // namespace crosstalk
