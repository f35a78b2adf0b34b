#pragma once

#include <functional>
#include <vector>

#include "bench/paths/pair_load.hpp"
#include "bench/paths/tracer.hpp"
#include "topology/tracing/switch_aliases.hpp"

namespace crosstalk {

/// What one launch's probes remember from one use to the next.
struct ProbeMemory {
  /// Collective.
  explicit ProbeMemory(const RankContext& context);

  Tracer tracer;
  HopNames names;
  std::vector<TraceEnd> ends;  ///< on rank 0, for every rank
  bool is_infiniband = false;
  int lmc = 0;                 ///< the least of any port
  bool can_trace_rdma = true;  ///< every NIC turns a flow label into a UDP port

  /// Whether probes can follow the flows of a job.
  [[nodiscard]] bool can_trace(const TransportOptions& options) const;
};

/// Lets rank 0 probe the fabric through the other ranks, which do as it says.
class Prober {
 public:
  Prober(const ProbeEndpoint& own, ProbeMemory& memory) : own_(own), memory_(memory) {}

  /// Collective. Runs `lead` on rank 0, and only it may make the calls below.
  void run(const std::function<void()>& lead);

  [[nodiscard]] Duration timeout() const { return own_.timeout; }

  struct Search {
    FlowKey key;
    int most_entropy_indices = 1;
  };
  /// Tries each flow's draws until no new path turns up. Gives one trace for each that did.
  std::vector<Trace> trace(std::vector<Search> searches);

  PairReadings load(const LoadPlan& plan, std::vector<RankPair> pairs,
                    const EntropyIndices& entropy_indices);

 private:
  enum class Order { stop, trace, load };

  /// Rank 0 gives its own, and the others hear it.
  Order agree_on(Order order) const;
  std::vector<Trace> trace_together(std::vector<Search> searches);
  PairReadings load_together(LoadPlan plan, std::vector<RankPair> pairs,
                             const EntropyIndices& entropy_indices) const;
  [[nodiscard]] std::string search(const Search& search);

  const ProbeEndpoint& own_;
  ProbeMemory& memory_;
};

/// Collective. Rank 0's draws: all of them there, and elsewhere those of the rank's own flows.
EntropyIndices share_entropy_indices(const Communicator& world,
                                     const EntropyIndices& entropy_indices);

}  // namespace crosstalk
