#pragma once

#include "bench/counters/counter_set.hpp"
#include "bench/host/nics.hpp"
#include "record/real_job_rows.hpp"

namespace crosstalk {

/// Whether each NIC has its link. Not every driver counts the times that it was lost.
class LinkStates final : public CounterSet {
 public:
  explicit LinkStates(std::vector<Nic> nics) : nics_(std::move(nics)) {
    for (const Nic& nic : nics_)
      add_row({.nic = nic.name,
               .meaning = link_up_meaning,
               .source = "the port's state",
               .units = "flag",
               .rdma_port = nic.rdma ? std::optional(nic.rdma->number) : std::nullopt,
               .gauge = true});
  }

  [[nodiscard]] Values read() const override {
    Values values;
    for (const Nic& nic : nics_) values.emplace_back(CounterValue{nic.fault_now().empty() ? 1 : 0});
    return values;
  }

 private:
  std::vector<Nic> nics_;
};

}  // namespace crosstalk
