#include "accept/host_speed.hpp"

#include <cstring>

#include "analysis/statistics.hpp"
#include "bench/memory/buffer.hpp"
#include "bench/time.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

/// In bytes a second of wall time, so that a host that is kept from running shows too.
double copy_rate(std::span<std::byte> memory, Duration length) {
  constexpr Bytes block = 256 * kibibyte;
  const Bytes half = memory.size() / 2;
  const Time began = now();
  Bytes copied = 0;
  for (; now() - began < length; copied += block)
    std::memcpy(&memory[half + copied % half], &memory[copied % half], block);
  return static_cast<double>(copied) / seconds(now() - began);
}

/// For each host, or 0. Hosts that are one machine take turns.
std::vector<double> time_hosts(const Site& site, const std::set<int>& hosts,
                               std::span<std::byte> memory, Duration length) {
  std::vector<double> rates(site.cluster.hosts.size());
  const int own = site.cluster.host_of_rank[site.world.rank()];
  for (const int host : hosts) {
    if (host == own && site.host.is_first()) rates[own] = copy_rate(memory, length);
    if (site.emulated) site.world.barrier();
  }
  site.world.sum(rates);
  return rates;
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
  std::vector<double> best = time_hosts(site, slow, memory.bytes(), 40ms);
  const double usual = lower_median(best);
  const auto is_fine = [&](int host) { return best[host] >= limits.min_host_speed * usual; };
  std::erase_if(slow, is_fine);
  for (int round = 0; round < retests && !slow.empty(); ++round) {
    const std::vector<double> again = time_hosts(site, slow, memory.bytes(), 100ms);
    for (const int host : slow) best[host] = std::max(best[host], again[host]);
    std::erase_if(slow, is_fine);
  }
  std::vector<Finding> findings;
  for (const int host : slow) {
    const std::string& name = site.cluster.hosts[host];
    findings.push_back({"slow-host",
                        Severity::error,
                        {name},
                        fmt::format("{} copies memory at {:.0f}% of the others' speed.", name,
                                    100 * best[host] / usual),
                        "See what else runs there, and to its clocks, cooling and memory.",
                        {{"bytes_per_s", best[host]}, {"usual_bytes_per_s", usual}}});
    verdict.untested.push_back(fmt::format("the links of {}, because the host is slow", name));
  }
  add_unless_widespread(verdict, std::move(findings), count, "hosts are slow");
  return slow;
}

}  // namespace crosstalk
