#pragma once

#include <numeric>

#include "plan/arm.hpp"

// Each `resolve_` function gives `work`, which has its ranks and seed, its graph.
namespace crosstalk {

struct GraphTerms {
  const JobSettings& job;
  const Settings& top;
  ArmContext& context;
  int ranks_per_host = 1;  ///< on the job's first host

  /// As many as divide the job's ranks.
  [[nodiscard]] int even_ranks_per_host(int ranks) const { return std::gcd(ranks, ranks_per_host); }
  /// Of the job at its real size, which a launch with one rank on each host does not show.
  [[nodiscard]] int real_ranks_per_host(int ranks) const {
    return std::gcd(ranks, ranks_per_host > 1 ? ranks_per_host : gpus_in_a_host);
  }

  /// Puts the job before an error of the graph that `make` gives.
  template <class Make>
  std::shared_ptr<const StepGraph> graph_from(Make make) const {
    return std::make_shared<const StepGraph>(
        located(fmt::format("{}: job {}", job.origin, job.name), make));
  }
};

void resolve_moe(Workload& work, const GraphTerms& terms);
void resolve_kv_transfer(Workload& work, const GraphTerms& terms);
void resolve_replay(Workload& work, const GraphTerms& terms);

double parse_positive(std::string_view text);
double parse_skew(std::string_view text);

/// What the sizes of `launched` must be multiplied by, for its NICs to be busy for the same share
/// of a step as those of `real`. Nothing where either has no compute, or no traffic between hosts.
std::optional<double> scale_for_same_nic_share(const StepGraph& real, const StepGraph& launched,
                                               const GraphTerms& terms);

}  // namespace crosstalk
