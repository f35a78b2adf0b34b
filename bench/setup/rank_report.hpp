#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/bootstrap/rank_context.hpp"
#include "bench/host/rdma_rules.hpp"

namespace crosstalk {

/// What each rank tells all the others as they join.
struct RankReport {
  struct RdmaTraits {
    bool is_active = false;
    bool is_ethernet = false;
    bool has_rc = false;
    int lmc = 0;
    std::uint64_t guid = 0;  ///< on InfiniBand
    int lid = 0;             ///< likewise, where it is active
  };

  RankRow row;
  int first_on_host = 0;          ///< the lowest rank that shares its host
  std::optional<Rate> link_rate;  ///< absent where the link is down
  std::optional<RdmaTraits> rdma;
  std::string driver;
  bool host_has_rdma = false;
  bool nic_was_chosen = false;
  bool has_gpu = false;

  void serialize(auto& archive) {
    archive(row, first_on_host, link_rate, rdma, driver, host_has_rdma, nic_was_chosen, has_gpu);
  }
};

RankReport report_of(const HostInventory& inventory, const RankDevices& devices, int first_on_host);

/// The launch that all ranks' reports describe, before any fabric file is read. `classes` are the
/// defaults for RDMA.
ClusterView view_of(const std::vector<RankReport>& reports, const TrafficClasses& classes);

}  // namespace crosstalk
