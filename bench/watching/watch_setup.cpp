#include "bench/watching/watch_setup.hpp"

#include "bench/bootstrap/launch.hpp"
#include "bench/host/system_inventory.hpp"
#include "bench/run/describe_run.hpp"
#include "bench/setup/join_launch.hpp"
#include "bench/setup/nic_choice.hpp"
#include "bench/watching/link_states.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"
#include "record/notes.hpp"

namespace crosstalk {
namespace {

WatchTiming parse_watch_timing(const WatchRequest& request) {
  using namespace std::chrono_literals;
  const auto parse = [](const char* flag, const std::string& text, Duration usual, Duration least,
                        Duration most) {
    return located(flag, [&] {
      const Duration given = text.empty() ? usual : parse_duration(text);
      if (given < least) throw InputError("it must be at least {}", format_seconds(seconds(least)));
      if (given > most) throw InputError("it must be at most {}", format_seconds(seconds(most)));
      return given;
    });
  };
  WatchTiming timing;
  // Any longer, and a kill could lose more than a minute.
  timing.interval = parse("--interval", request.interval, timing.interval, 10ms, 5s);
  // With two readings to a span, one that comes late leaves none empty.
  timing.span =
      parse("--persist", request.persist, 30s, 2 * persistent_spans * timing.interval, 1h) /
      persistent_spans;
  timing.length =
      parse("--for", request.length, timing.length, 2 * timing.interval, Duration::max());
  return timing;
}

struct WatchedHost {
  std::string name;
  std::vector<RankRow> nics;
  double fastest_bps = 0;
  std::string absent_because;

  void serialize(auto& archive) { archive(name, nics, fastest_bps, absent_because); }
};

WatchedHost describe_host(const std::string& name, const std::vector<Nic>& nics) {
  WatchedHost host{name};
  for (const Nic& nic : nics) {
    if (nic.name.empty()) {
      host.absent_because = nic.absent_because.empty() ? "it has no NIC" : nic.absent_because;
      continue;
    }
    RankRow& row = host.nics.emplace_back(RankRow{name, nic.name});
    host.fastest_bps = std::max(host.fastest_bps, nic.rate.value_or(Rate{}).bits_per_second);
    if (!nic.rdma) continue;
    row.rdma_device = nic.rdma->device;
    row.rdma_port = nic.rdma->number;
    row.driver = nic.rdma->driver;
  }
  return host;
}

void add_hosts(RecordHeader& header, const std::vector<WatchedHost>& hosts) {
  double fastest_bps = 0;
  for (const WatchedHost& host : hosts) {
    header.ranks.insert(header.ranks.end(), host.nics.begin(), host.nics.end());
    fastest_bps = std::max(fastest_bps, host.fastest_bps);
    if (host.absent_because.empty()) continue;
    const Finding note{codes::nic_missing,
                       Severity::warning,
                       {Subject::of_host(host.name)},
                       fmt::format("{} is watched on {}: {}.", host.name,
                                   counted(std::ssize(host.nics), "NIC"), host.absent_because),
                       "Check its ports with `crosstalk doctor`, or name them with --nic."};
    fmt::print(stderr, "crosstalk: {}\n", format_finding(note));
    header.notes.push_back(note_of(note));
  }
  if (header.ranks.empty()) throw InputError("there is no NIC to watch; name them with --nic");
  if (fastest_bps > 0)
    header.about.push_back({"link_rate_bps", fmt::format("{:.0f}", fastest_bps)});
}

}  // namespace

WatchSetup set_up_watch(const Communicator& world, const WatchRequest& request,
                        const std::string& control_nic) {
  WatchSetup setup;
  all_or_none(world, [&] { setup.timing = parse_watch_timing(request); });
  const SystemInventory inventory;
  const Communicator host = world.split_by_host();
  std::vector<Nic> nics = choose_host_nics(
      world, host, inventory,
      {agree_on_nic_list(world, request.nics), host.size() == world.size(), true, control_nic});
  // A list for a run names a NIC once for each of its ranks.
  std::set<std::string> labels;
  std::erase_if(
      nics, [&](const Nic& nic) { return !host.is_first() || !labels.insert(nic.label()).second; });
  const WatchedHost own = describe_host(inventory.name(), nics);
  std::erase_if(nics, [](const Nic& nic) { return nic.name.empty(); });

  CounterSets sets;
  if (!own.nics.empty()) {
    std::vector<NicPort> ports;
    ports.reserve(own.nics.size());
    for (const RankRow& row : own.nics) ports.push_back(nic_port_of(row));
    sets = host_counters(ports);
    sets.push_back(std::make_unique<LinkStates>(std::move(nics)));
  }
  setup.counters = number_counters(world, own.name, std::move(sets), request.switches);
  const std::vector<WatchedHost> hosts = world.gather(own);
  all_or_none(world, [&] {
    if (!world.is_first()) return;
    RecordHeader& header = setup.header;
    header.emulated = environment_value(lab_variable).has_value();
    header.about = launch_facts(inventory, request.command);
    header.about.push_back({observer_key, watch_observer});
    header.arms = {{.name = watch_observer, .counter_interval_ns = setup.timing.interval.count()}};
    header.counters = std::move(setup.counters.rows);
    add_hosts(header, hosts);
  });
  return setup;
}

}  // namespace crosstalk
