#include "analysis/stats/traffic.hpp"

#include <fmt/format.h>

#include "plan/transport_options.hpp"
#include "record/damage.hpp"

namespace crosstalk {
namespace {

class TrafficFold {
 public:
  explicit TrafficFold(Measurements& run)
      : payloads(run.phases.size()), run_(run), ranks_(run.header.ranks) {}

  void add(const FlowRow& flow) {
    const RankRow& source = ranks_[flow.source];
    const bool through_nic =
        flow.through_nic ? *flow.through_nic : source.host != ranks_[flow.destination].host;
    const auto bytes = static_cast<double>(flow.bytes);
    if (through_nic) expect(flow.phase, flow.job, {flow.source}, bytes);
    // Every phase of a job has the same flows.
    if (first_phase_.try_emplace(flow.job, flow.phase).first->second != flow.phase) return;
    JobTraffic& traffic = run_.traffic[flow.job];
    (through_nic ? traffic.nic_bytes : traffic.in_host_bytes) += bytes;
    if (through_nic && bytes > 0) senders_[flow.job].insert(place_of(source));
  }

  void finish() {
    for (auto& [job, traffic] : run_.traffic) {
      std::set<Place> nics;
      for (const int rank : run_.job_ranks[job]) nics.insert(place_of(ranks_[rank]));
      traffic.nics = static_cast<int>(nics.size());
      traffic.nics_loaded = static_cast<int>(senders_[job].size());
    }
    for (int phase = 0; phase < std::ssize(run_.trials); ++phase)
      for (const auto& [job, trial] : run_.trials[phase])
        if (!run_.traffic.contains(job)) expect_collective(phase, job);
  }

  std::vector<Payloads> payloads;

 private:
  void expect(int phase, int job, const std::vector<int>& senders, double bytes) {
    bytes *= static_cast<double>(run_.trials[phase][job].window.iterations);
    std::set<Place> nics;
    for (const int rank : senders) nics.insert(place_of(ranks_[rank]));
    SentPayload& payload = payloads[phase][nics];
    payload.bytes += bytes;
    if (run_.header.jobs[job].protocol != name_of(Protocol::tcp)) payload.rdma_bytes += bytes;
    for (const int rank : senders) payload.has_rdma_device |= ranks_[rank].rdma_device.has_value();
  }

  /// A library's flows are unknown, but whatever its algorithm, a rank's share leaves each host.
  void expect_collective(int phase, int job) {
    const std::vector<int>& members = run_.job_ranks[job];
    std::map<std::string_view, std::vector<int>> by_host;
    for (const int rank : members) by_host[ranks_[rank].host].push_back(rank);
    if (by_host.size() < 2) return;
    const double share =
        static_cast<double>(run_.header.jobs[job].size) / static_cast<double>(members.size());
    for (const auto& [host, senders] : by_host) expect(phase, job, senders, share);
  }

  Measurements& run_;
  const std::vector<RankRow>& ranks_;
  std::map<int, int> first_phase_;
  std::map<int, std::set<Place>> senders_;
};

/// Nothing unless every NIC gives it.
std::optional<double> sum_over(const std::set<Place>& nics, const CountAt& count_at,
                               std::string_view meaning) {
  double sum = 0;
  for (const Place& nic : nics) {
    const auto count = count_at(nic, meaning);
    if (!count) return std::nullopt;
    sum += *count;
  }
  return sum;
}

void check_payload(const std::set<Place>& nics, const SentPayload& payload, const CountAt& count_at,
                   CounterDoubts& doubts) {
  // Libraries may spread a flow over several NICs, so only a large shortfall proves anything.
  constexpr double least_share = 0.25;
  constexpr double largest_packet = 4096;
  const auto kernel = sum_over(nics, count_at, "bytes_out");
  const auto wire = sum_over(nics, count_at, "wire_bytes_out");
  auto rdma = sum_over(nics, count_at, "rdma_bytes_out");
  if (const auto packets = sum_over(nics, count_at, "rdma_packets_out"); packets && !rdma)
    rdma = *packets * largest_packet;
  const double seen = std::max(wire.value_or(0), kernel.value_or(0) + rdma.value_or(0));
  const auto note = [&](std::map<std::string, CountedPayload>& found, double counted_bytes,
                        double sent_bytes) {
    for (const Place& nic : nics) found[nic.name()] = {nic.subject(), counted_bytes, sent_bytes};
  };

  if (seen >= least_share * payload.bytes) {
    if (rdma && *rdma < least_share * payload.rdma_bytes)
      note(doubts.not_rdma, *rdma, payload.rdma_bytes);
  } else if (payload.has_rdma_device && payload.rdma_bytes > 0 && !rdma && !wire) {
    note(doubts.unconfirmed, seen, payload.bytes);
  } else if (kernel || wire || rdma) {
    note(doubts.bypassed, seen, payload.bytes);
  }
}

}  // namespace

std::string Place::name() const {
  if (nic.empty()) return host;
  return fmt::format("{}{}{}{}", host, host.empty() ? "" : "/", nic,
                     rdma_port > 1 ? fmt::format(":{}", rdma_port) : "");
}

Subject Place::subject() const {
  return nic.empty() ? Subject::of_host(host) : Subject::of_nic(name(), host);
}

Place place_of(const RankRow& rank) { return {rank.host, rank.nic, rank.rdma_port.value_or(0)}; }

Place place_of(const CounterRow& counter) {
  return {counter.host, counter.nic, counter.rdma_port.value_or(0)};
}

std::vector<Payloads> add_traffic(const RecordReader& record, Measurements& run) {
  TrafficFold fold(run);
  const auto is_rank = [&](int rank) { return is_row_of(rank, run.header.ranks); };
  record.scan<FlowRow>([&](const FlowRow& flow) {
    record.require(
        is_row_of(flow.phase, run.phases) && run.trials[flow.phase].contains(flow.job) &&
            is_rank(flow.source) &&
            (is_rank(flow.destination) || (flow.destination == every_rank && flow.through_nic)) &&
            flow.bytes >= 0,
        "a flow belongs to no window or no rank");
    fold.add(flow);
  });
  fold.finish();
  return std::move(fold.payloads);
}

void check_payloads(const Payloads& payloads, const CountAt& count_at, CounterDoubts& doubts) {
  for (const auto& [nics, payload] : payloads) check_payload(nics, payload, count_at, doubts);
}

}  // namespace crosstalk
