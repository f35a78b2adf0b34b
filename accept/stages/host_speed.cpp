#include "accept/stages/host_speed.hpp"

#include <sys/mman.h>

#include <cstring>
#include <ctime>
#include <thread>

#include "accept/search/host_lags.hpp"
#include "bench/memory/buffer.hpp"
#include "bench/time.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

/// In small pages on every host: one that happened to get no huge ones would copy a third slower.
Buffer memory_to_copy(const RankContext& context) {
  Buffer memory(context.host.is_first() ? 32 * mebibyte : 0);
  ::madvise(memory.bytes().data(), memory.bytes().size(), MADV_NOHUGEPAGE);
  std::ranges::fill(memory.bytes(), std::byte{1});
  return memory;
}

double thread_time_s() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void time_copies(std::span<std::byte> memory, Duration length, int host, Paces& paces) {
  constexpr Bytes block = 256 * kibibyte;
  const Bytes half = memory.size() / 2;
  const Time began = now();
  const double had_run_s = thread_time_s();
  Bytes copied = 0;
  for (; now() - began < length; copied += block)
    std::memcpy(&memory[half + copied % half], &memory[copied % half], block);
  const double ran_s = thread_time_s() - had_run_s;
  paces.bytes_per_s[host] = static_cast<double>(copied) / ran_s;
  paces.running[host] = ran_s / seconds(now() - began);
}

/// Hosts that are one machine take turns, and sleep meanwhile, since polling would take cores.
Paces time_hosts(const RankContext& context, const std::set<int>& hosts,
                 std::span<std::byte> memory, Duration length) {
  const std::vector<double> zeros(context.cluster.hosts.size());
  Paces paces{zeros, zeros};
  const int own = context.cluster.host_of_rank[context.world.rank()];
  context.world.barrier();
  for (const int host : hosts) {
    // In a new thread: the scheduler holds back one that has yielded while it waited in MPI.
    if (host == own && context.host.is_first())
      std::thread([&] { time_copies(memory, length, own, paces); }).join();
    else if (context.emulated)
      std::this_thread::sleep_for(length);
    if (context.emulated) context.world.barrier();
  }
  context.world.sum(paces.bytes_per_s);
  context.world.sum(paces.running);
  return paces;
}

}  // namespace

std::set<int> find_slow_hosts(const RankContext& context, const Limits& limits, Verdict& verdict) {
  const int count = static_cast<int>(context.cluster.hosts.size());
  if (count < 3) {
    verdict.untested.emplace_back("the hosts' speed, because it takes three to have a majority");
    return {};
  }
  Buffer memory = memory_to_copy(context);
  const auto retest = [&](std::set<int> hosts, const std::set<int>& witnesses) {
    // Where a suspect's pages lie may be all that is wrong with it.
    if (hosts.contains(context.cluster.host_of_rank[context.world.rank()]))
      memory = memory_to_copy(context);
    hosts.insert(witnesses.begin(), witnesses.end());
    return time_hosts(context, hosts, memory.bytes(), 100ms);
  };
  std::set<int> all;
  for (int host = 0; host < count; ++host) all.insert(host);
  const Paces first = time_hosts(context, all, memory.bytes(), 40ms);
  std::set<int> slow;
  std::vector<Finding> findings;
  for (const auto& [host, lag] : hosts_that_lag(first, limits.min_host_speed, retest)) {
    const std::string& name = context.cluster.hosts[host];
    slow.insert(host);
    findings.push_back({codes::slow_host,
                        Severity::error,
                        {name},
                        lag.running.share() >= limits.min_host_speed
                            ? fmt::format("{} copies memory at {:.0f}% of the others' speed.", name,
                                          100 * lag.bytes_per_s.share())
                            : fmt::format("A busy rank on {} gets to run only {:.0f}% of the time.",
                                          name, 100 * lag.running.own),
                        "See what else runs there, and to its clocks, cooling and memory.",
                        {{"bytes_per_s", lag.bytes_per_s.own},
                         {"usual_bytes_per_s", lag.bytes_per_s.usual},
                         {"running_share", lag.running.own}}});
    verdict.untested.push_back(fmt::format("the links of {}, because the host is slow", name));
  }
  add_unless_widespread(verdict, findings, count, "hosts are slow");
  return slow;
}

}  // namespace crosstalk
