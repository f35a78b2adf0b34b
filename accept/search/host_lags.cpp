#include "accept/search/host_lags.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/stats/statistics.hpp"

namespace crosstalk {
namespace {

void keep_best(BesideOthers& best, double own, double usual) {
  if (own / usual > best.share()) best = {own, usual};
}

double median_among(const std::set<int>& hosts, const std::vector<double>& figures) {
  std::vector<double> chosen;
  chosen.reserve(hosts.size());
  for (const int host : hosts) chosen.push_back(figures[host]);
  return lower_median(chosen);
}

/// Few, since hosts that are one machine take turns.
std::set<int> most_typical(const std::vector<double>& rates, const std::map<int, Lag>& suspects) {
  constexpr std::size_t enough = 3;
  const double usual = lower_median(rates);
  std::vector<int> hosts;
  for (int host = 0; host < std::ssize(rates); ++host)
    if (!suspects.contains(host)) hosts.push_back(host);
  std::ranges::stable_sort(hosts, {}, [&](int host) { return std::abs(rates[host] - usual); });
  hosts.resize(std::min(hosts.size(), enough));
  return {hosts.begin(), hosts.end()};
}

}  // namespace

std::map<int, Lag> hosts_that_lag(const HostSpeeds& first, double min_share, const Retest& retest) {
  constexpr int retests = 4;
  std::map<int, Lag> lags;
  const auto clear_by = [&](const HostSpeeds& speeds, const std::set<int>& others) {
    const double usual = median_among(others, speeds.bytes_per_s);
    const double usually_running = median_among(others, speeds.running);
    std::set<int> left;
    for (auto& [host, lag] : lags) {
      keep_best(lag.bytes_per_s, speeds.bytes_per_s[host], usual);
      keep_best(lag.running, speeds.running[host], usually_running);
      if (std::min(lag.bytes_per_s.share(), lag.running.share()) < min_share) left.insert(host);
    }
    std::erase_if(lags, [&](const auto& each) { return !left.contains(each.first); });
    return left;
  };
  std::set<int> all;
  for (int host = 0; host < std::ssize(first.bytes_per_s); ++host) {
    all.insert(host);
    lags[host] = {};
  }
  std::set<int> suspects = clear_by(first, all);
  const std::set<int> witnesses = most_typical(first.bytes_per_s, lags);
  for (int round = 0; round < retests && !suspects.empty() && !witnesses.empty(); ++round)
    suspects = clear_by(retest(suspects, witnesses), witnesses);
  return lags;
}

}  // namespace crosstalk
