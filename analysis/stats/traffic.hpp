#pragma once

#include <compare>
#include <functional>
#include <set>

#include "analysis/stats/measurements.hpp"

namespace crosstalk {

/// A NIC, or a whole host where `nic` is empty.
struct Place {
  std::string host;
  std::string nic;
  int rdma_port = 0;

  auto operator<=>(const Place&) const = default;
  [[nodiscard]] std::string name() const;
  /// Not for a switch's port.
  [[nodiscard]] Subject subject() const;
};

Place place_of(const RankRow& rank);
Place place_of(const CounterRow& counter);

/// The payload that some NICs must have sent between them in one phase.
struct SentPayload {
  double bytes = 0;
  double rdma_bytes = 0;  ///< of those, the jobs' that did not ask for TCP
  bool has_rdma_device = false;
};
using Payloads = std::map<std::set<Place>, SentPayload>;

/// Fills in each job's traffic from its flows, and gives each phase's payloads.
std::vector<Payloads> add_traffic(const RecordReader& record, Measurements& run);

/// A meaning's growth at one NIC in the phase, if it is known.
using CountAt = std::function<std::optional<double>(const Place&, std::string_view meaning)>;

/// Finds the NICs whose counters say that the payload took another path.
void check_payloads(const Payloads& payloads, const CountAt& count_at, CounterDoubts& doubts);

}  // namespace crosstalk
