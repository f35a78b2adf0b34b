#include "bench/paths/mpi_prober.hpp"

#include <set>

#include "bench/bootstrap/launch.hpp"
#include "bench/host/rdma_rules.hpp"
#include "core/text.hpp"
#include "topology/fabric_routes.hpp"

namespace crosstalk {
namespace {

std::vector<TraceEnd> ends_of(const RankContext& context) {
  const Cluster& cluster = context.cluster;
  const auto locations =
      locate_ranks(cluster.fabric.get(), cluster.host_of_rank, cluster.nic_of_rank);
  std::vector<bool> has_rails(cluster.hosts.size());
  for (const Location& at : locations)
    if (at.rail > 0) has_rails[at.host] = true;
  std::vector<TraceEnd> ends;
  for (const Location& at : locations) {
    const std::string& host = cluster.hosts[at.host];
    if (cluster.fabric)
      ends.push_back({host, cluster.fabric->node_name(at.nic), at.nic});
    else
      ends.push_back({host, has_rails[at.host] ? fmt::format("{}/{}", host, at.rail) : host});
  }
  return ends;
}

/// "DESTINATION FLOW DRAW WHOLE HOP...".
Trace parse_trace(int source, std::string_view line, HopNames& names) {
  const auto parts = words(line);
  const auto number = [&](std::size_t index) {
    return static_cast<int>(to_integer(parts.at(index)).value());
  };
  Trace trace{source, number(0), number(1), number(2), {}, number(3) != 0};
  for (const auto address : std::span(parts).subspan(4))
    trace.hops.push_back({std::string(address), names.name_of(std::string(address))});
  return trace;
}

}  // namespace

ProbeMemory::ProbeMemory(const RankContext& context) : tracer(context.nic.name) {
  const auto& port = context.nic.rdma;
  if (context.world.is_first()) ends = ends_of(context);
  is_infiniband = context.world.max(port && !port->is_ethernet ? 1 : 0) != 0;
  lmc = static_cast<int>(context.world.min(port ? port->lmc : 0));
  can_trace_rdma =
      context.world.max(port && port->is_active() && !label_sets_source_port(*port) ? 1 : 0) == 0 &&
      !is_infiniband;
}

bool ProbeMemory::can_trace(const TransportOptions& options) const {
  return options.paths != Paths::native && (options.name == "tcp" || can_trace_rdma);
}

Prober::Order Prober::agree_on(Order order) const {
  own_.context.world.broadcast_value(order);
  return order;
}

void Prober::run(const std::function<void()>& lead) {
  const Communicator& world = own_.context.world;
  std::exception_ptr failure;
  if (world.is_first()) {
    try {
      lead();
    } catch (const InputError&) {
      failure = std::current_exception();
    }
  }
  for (Order order = agree_on(Order::stop); order != Order::stop; order = agree_on(Order::stop)) {
    if (order == Order::trace)
      trace_together({});
    else
      load_together({}, {}, {});
  }
  all_or_none(world, [&] {
    if (failure) std::rethrow_exception(failure);
  });
}

std::vector<Trace> Prober::trace(std::vector<Search> searches) {
  if (searches.empty()) return {};
  agree_on(Order::trace);
  return trace_together(std::move(searches));
}

PairReadings Prober::load(const LoadPlan& plan, std::vector<RankPair> pairs,
                          const EntropyIndices& entropy_indices) {
  agree_on(Order::load);
  return load_together(plan, std::move(pairs), entropy_indices);
}

std::string Prober::search(const Search& search) {
  constexpr int most_broken = 3;
  const FlowKey key = search.key;
  const auto to = SocketAddress::parse(own_.context.ranks[key.destination].address);
  if (!to || !own_.context.nic.address) return "";
  const bool is_tcp = own_.job->transport.name == "tcp";
  const int port =
      is_tcp ? listening_ports.pick(listener_seed(own_.entropy, key.destination)) : roce_udp_port;
  std::string text;
  std::set<std::vector<std::string>> seen;
  for (int entropy_index = 0, stale = 0, broken = 0;
       entropy_index < search.most_entropy_indices && !has_seen_all_paths(stale, seen.size()) &&
       broken < most_broken;
       ++entropy_index) {
    const Seed seed = flow_seed(own_.entropy, key, entropy_index);
    const Tracer::Route route = memory_.tracer.trace(
        {own_.context.nic.address->with_port(is_tcp ? source_ports.pick(seed)
                                                    : roce_source_port(flow_label_of(seed))),
         to->with_port(port), is_tcp, own_.job->transport.traffic_class.value_or(0)});
    broken += route.is_whole ? 0 : 1;
    stale = seen.insert(route.hops).second ? 0 : stale + 1;
    if (stale == 0)
      text += fmt::format("{} {} {} {:d} {}\n", key.destination, key.flow, entropy_index,
                          route.is_whole, join(route.hops, " "));
    if (route.is_whole && route.hops.size() < 2) break;  // under one switch
  }
  return text;
}

std::vector<Trace> Prober::trace_together(std::vector<Search> searches) {
  const Communicator& world = own_.context.world;
  world.broadcast_values(searches);
  std::string found;
  for (const Search& each : searches)
    if (each.key.source == world.rank()) found += search(each);
  std::vector<Trace> traces;
  for (int source = 0; const std::string& text : world.gather_text(found)) {
    for (const auto line : split(text, '\n'))
      if (!line.empty()) traces.push_back(parse_trace(source, line, memory_.names));
    ++source;
  }
  return traces;
}

PairReadings Prober::load_together(LoadPlan plan, std::vector<RankPair> pairs,
                                   const EntropyIndices& entropy_indices) const {
  const Communicator& world = own_.context.world;
  world.broadcast_value(plan);
  world.broadcast_values(pairs);
  return load_pairs(own_, plan, pairs, share_entropy_indices(world, entropy_indices));
}

EntropyIndices share_entropy_indices(const Communicator& world,
                                     const EntropyIndices& entropy_indices) {
  struct Entry {
    FlowKey key;
    int entropy_index;
  };
  std::vector<Entry> entries;
  entries.reserve(entropy_indices.size());
  for (const auto& [key, entropy_index] : entropy_indices) entries.push_back({key, entropy_index});
  world.broadcast_values(entries);
  EntropyIndices shared;
  for (const Entry& entry : entries)
    if (world.is_first() || entry.key.source == world.rank())
      shared[entry.key] = entry.entropy_index;
  return shared;
}

}  // namespace crosstalk
