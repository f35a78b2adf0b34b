#pragma once

#include <set>

#include "accept/cluster_prober.hpp"
#include "bench/bootstrap/rank_context.hpp"
#include "bench/memory/buffer.hpp"

namespace crosstalk {

/// Times copies through each host's memory, on its first rank.
class HostTimer {
 public:
  struct Request {
    std::set<int> hosts;
    std::set<int> in_new_memory;
    Duration length{0};

    void serialize(auto& archive) { archive(hosts, in_new_memory, length); }
  };

  explicit HostTimer(const RankContext& context) : context_(context) {}

  /// Collective.
  HostSpeeds time(const Request& request);

 private:
  const RankContext& context_;
  Buffer memory_{0};
};

}  // namespace crosstalk
