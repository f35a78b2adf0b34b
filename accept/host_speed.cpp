#include "accept/host_speed.hpp"

#include <cstring>
#include <ctime>
#include <thread>

#include "analysis/statistics.hpp"
#include "bench/memory/buffer.hpp"
#include "bench/time.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

/// For each host, or 0. A memory's rate swings with what shares its caches, which can hide a host
/// that is kept from running; the time that it ran for does not.
struct Paces {
  std::vector<double> bytes_per_s;
  std::vector<double> running;  ///< the share of the time
};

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
  const double took_s = seconds(now() - began);
  paces.bytes_per_s[host] = static_cast<double>(copied) / took_s;
  paces.running[host] = (thread_time_s() - had_run_s) / took_s;
}

/// Hosts that are one machine take turns, and sleep meanwhile, since polling would take cores.
Paces time_hosts(const Site& site, const std::set<int>& hosts, std::span<std::byte> memory,
                 Duration length) {
  const std::vector<double> zeros(site.cluster.hosts.size());
  Paces paces{zeros, zeros};
  const int own = site.cluster.host_of_rank[site.world.rank()];
  for (const int host : hosts) {
    if (host == own && site.host.is_first())
      time_copies(memory, length, own, paces);
    else if (site.emulated)
      std::this_thread::sleep_for(length);
    if (site.emulated) site.world.barrier();
  }
  site.world.sum(paces.bytes_per_s);
  site.world.sum(paces.running);
  return paces;
}

}  // namespace

std::set<int> find_slow_hosts(const Site& site, const Limits& limits, Verdict& verdict) {
  constexpr int retests = 4;
  const int count = static_cast<int>(site.cluster.hosts.size());
  if (count < 3) {
    verdict.untested.emplace_back("the hosts' speed, because it takes three to have a majority");
    return {};
  }
  const Buffer memory(site.host.is_first() ? 32 * mebibyte : 0);
  std::ranges::fill(memory.bytes(), std::byte{1});
  site.world.barrier();
  std::set<int> slow;
  for (int host = 0; host < count; ++host) slow.insert(host);
  Paces best = time_hosts(site, slow, memory.bytes(), 40ms);
  const double usual = lower_median(best.bytes_per_s);
  const double usually_running = lower_median(best.running);
  const auto gets_its_time = [&](int host) {
    return best.running[host] >= limits.min_host_speed * usually_running;
  };
  const auto is_fine = [&](int host) {
    return gets_its_time(host) && best.bytes_per_s[host] >= limits.min_host_speed * usual;
  };
  std::erase_if(slow, is_fine);
  for (int round = 0; round < retests && !slow.empty(); ++round) {
    const Paces again = time_hosts(site, slow, memory.bytes(), 100ms);
    for (const int host : slow) {
      best.bytes_per_s[host] = std::max(best.bytes_per_s[host], again.bytes_per_s[host]);
      best.running[host] = std::max(best.running[host], again.running[host]);
    }
    std::erase_if(slow, is_fine);
  }
  std::vector<Finding> findings;
  for (const int host : slow) {
    const std::string& name = site.cluster.hosts[host];
    findings.push_back({"slow-host",
                        Severity::error,
                        {name},
                        gets_its_time(host)
                            ? fmt::format("{} copies memory at {:.0f}% of the others' speed.", name,
                                          100 * best.bytes_per_s[host] / usual)
                            : fmt::format("A busy rank on {} gets to run only {:.0f}% of the time.",
                                          name, 100 * best.running[host]),
                        "See what else runs there, and to its clocks, cooling and memory.",
                        {{"bytes_per_s", best.bytes_per_s[host]},
                         {"usual_bytes_per_s", usual},
                         {"running_share", best.running[host]}}});
    verdict.untested.push_back(fmt::format("the links of {}, because the host is slow", name));
  }
  add_unless_widespread(verdict, findings, count, "hosts are slow");
  return slow;
}

}  // namespace crosstalk
