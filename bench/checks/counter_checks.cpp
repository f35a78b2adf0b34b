#include "bench/checks/counter_checks.hpp"

#include "bench/counters/nic_counters.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

void check_error_counts(const CheckupWriter& subject, const NicPort& port) {
  // A link counts a few as it trains, and as its switch restarts.
  constexpr std::int64_t most_usual = 100;
  std::vector<std::string> counts;
  std::vector<std::string> high;
  for (const auto& [meaning, count] : read_link_errors(port)) {
    counts.push_back(fmt::format("{} {}", meaning, count));
    if (count > most_usual) high.push_back(counts.back());
  }
  if (counts.empty()) return subject.state_absent("error counters", "none can be read");
  subject.state("error counters", join(counts));
  if (!high.empty())
    subject.find(codes::link_errors, Severity::warning,
                 fmt::format("the port has counted {} since its counters were cleared", join(high)),
                 "They may be old; `accept` shows whether they grow. Check the cable and optics.");
}

}  // namespace

void check_counters_of(const CheckupWriter& subject, const Nic& nic) {
  NicPort port{nic.name};
  if (nic.rdma) port = {nic.name, nic.rdma->device, nic.rdma->number};
  const CounterAvailability counters = check_counters(port);
  subject.state("readable counters", join(counters.readable));
  for (const auto& [reason, meanings] : counters.absent)
    subject.state_absent("counters " + join(meanings), reason);
  check_error_counts(subject, port);
}

}  // namespace crosstalk
