#include "bench/paths/mpi_prober.hpp"

#include <algorithm>

#include "bench/bootstrap/rank_status.hpp"
#include "bench/host/rdma_rules.hpp"
#include "bench/paths/bond_reader.hpp"
#include "core/log.hpp"

namespace crosstalk {
namespace {

struct FlowEnd {
  std::optional<SocketAddress> address;
  std::string interface;
};

/// A RoCE flow has its GID's address, which may be a VLAN's, or one of the port's several.
FlowEnd flow_end_of(const Nic& nic, const Job* job) {
  if (job == nullptr ||
      !(job->transport.traits.owns_queue_pairs() || job->transport.steers_library()) || !nic.rdma ||
      !nic.rdma->is_ethernet)
    return {nic.address, nic.name};
  const Gid& gid = choose_gid(*nic.rdma, job->transport.gid_index);
  if (!gid.is_roce_v2 || gid.is_link_local()) return {};
  return {SocketAddress::parse(gid.text()), gid.interface.empty() ? nic.name : gid.interface};
}

}  // namespace

MpiProber::MpiProber(LeaderCalls& calls, const RankContext& context, const ProbeEndpoint& own,
                     Tracing& tracing)
    : context_(context),
      own_(own),
      tracing_(tracing),
      load_together_(calls.add<LoadPlan>(
          [this](const LoadPlan& plan) { return load_pairs(context_, own_, plan); })),
      trace_together_(
          calls.add<std::vector<PathSearch>>([this](const std::vector<PathSearch>& searches) {
            return context_.world.gather(trace_own(searches));
          })),
      read_bonds_together_(calls.add<Nothing>([this](Nothing) {
        return context_.world.gather(
            own_.job == nullptr
                ? std::vector<BondMember>{}
                : read_bond_members(context_.devices.nic, !own_.job->transport.traits.is_tcp()));
      })) {}

template <class Value, class Convert>
std::pair<std::vector<Reading<Value>>, std::vector<StreamSigns>> MpiProber::load(
    const LoadPlan& plan, Convert convert) {
  log_verbose("{} between {}", plan.kind == LoadPlan::Kind::ping ? "pings" : "streams",
              counted(std::ssize(plan.pairs), "pair"));
  // A rank that is stuck in a driver's call still answers the watchdog.
  const RankStatus::Limit limit(4 * (rank_status.timeout() + plan.timing.window));
  LoadReadings loaded = load_together_(plan);
  std::vector<Reading<Value>> readings;
  for (const Reading<double>& reading : loaded.values) {
    const RankPair pair = plan.pairs[readings.size()];
    if (!reading.value)
      log_verbose("from {} to {}: {}", context_.cluster.describe(pair.source),
                  context_.cluster.describe(pair.destination), reading.error);
    readings.push_back(reading.value ? Reading<Value>{convert(*reading.value)}
                                     : Reading<Value>::failed(reading.error));
  }
  return {std::move(readings), std::move(loaded.signs)};
}

std::vector<Reading<Duration>> MpiProber::ping_with(const std::vector<RankPair>& pairs,
                                                    const EntropyIndices& entropy_indices,
                                                    Bytes size) {
  return load<Duration>(
             {LoadPlan::Kind::ping, {.window = own_.timeout}, pairs, entropy_indices, size},
             [](double time_s) { return scaled(std::chrono::seconds(1), time_s); })
      .first;
}

StreamRound MpiProber::watch_streams(const std::vector<RankPair>& pairs,
                                     const EntropyIndices& entropy_indices, StreamTiming timing) {
  auto [rates, signs] =
      load<Rate>({LoadPlan::Kind::stream, timing, pairs, entropy_indices},
                 [](double bytes_per_second) { return Rate{8 * bytes_per_second}; });
  return {std::move(rates), std::move(signs)};
}

std::vector<Trace> MpiProber::trace(const std::vector<PathSearch>& searches) {
  std::vector<Trace> traces;
  for (std::vector<Trace>& of_rank : trace_together_(searches))
    std::ranges::move(of_rank, std::back_inserter(traces));
  for (Trace& trace : traces)
    for (Hop& hop : trace.hops) hop.name = tracing_.names.name_of(hop.address);
  log_verbose("traced {}: {}, of which {} broke off", counted(std::ssize(searches), "flow"),
              counted(std::ssize(traces), "path"),
              std::ranges::count(traces, false, &Trace::is_whole));
  return traces;
}

TracedRoute MpiProber::trace_once(const Tracer::Target& target) {
  if (!tracing_.memory) return tracing_.tracer.trace(target);
  const auto [known, is_new] = tracing_.memory->of_trial.try_emplace(
      fmt::format("{} {} {} {} {} {}", target.from.text(), target.from.port(), target.to.text(),
                  target.to.port(), target.is_tcp, target.traffic_class));
  if (is_new) known->second = tracing_.tracer.trace(target);
  return known->second;
}

std::vector<Trace> MpiProber::trace_own(const std::vector<PathSearch>& searches) {
  const FlowEnd own = flow_end_of(context_.devices.nic, own_.job);
  const auto& from = own.address;
  const auto addresses = context_.world.allgather(from);
  std::vector<Trace> traces;
  for (const PathSearch& search : searches) {
    const FlowKey key = search.key;
    if (key.source != context_.world.rank()) continue;
    const auto& to = addresses[key.destination];
    if (!to || !from) continue;
    const TransportOptions& options = own_.job->transport;
    const bool is_tcp = options.traits.is_tcp();
    const int port =
        is_tcp ? listening_ports.pick(listener_seed(own_.entropy, key.destination)) : roce_udp_port;
    const auto trace_one = [&](int entropy_index) {
      const Seed seed = flow_seed(own_.entropy, key, entropy_index);
      return trace_once({from->with_port(is_tcp ? source_ports.pick(seed)
                                                : roce_source_port(flow_label_of(seed))),
                         to->with_port(port), is_tcp, options.traffic_class.value_or(0),
                         own.interface});
    };
    RouteSet* known = tracing_.memory ? &tracing_.memory->by_destination[key.destination] : nullptr;
    std::ranges::move(search_paths(search, trace_one, known), std::back_inserter(traces));
  }
  return traces;
}

}  // namespace crosstalk
