#include "accept/search/host_lags.hpp"
#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

Finding slow_host(const std::string& name, const Lag& lag, double min_share) {
  return {
      codes::slow_host,
      Severity::error,
      {Subject::of_host(name)},
      lag.running.share() >= min_share
          ? fmt::format("{}: memory copies at {}, {:.0f}% of comparable hosts ({}).", name,
                        format_bandwidth(lag.bytes_per_s.own), 100 * lag.bytes_per_s.share(),
                        format_bandwidth(lag.bytes_per_s.usual))
          : fmt::format("{}: a busy rank gets {:.0f}% of a core, and {:.0f}% on comparable hosts.",
                        name, 100 * lag.running.own, 100 * lag.running.usual),
      fmt::format("Check for other processes, CPU limits, throttling and missing DIMMs: `top` and "
                  "`lscpu` on {}.",
                  name),
      {{"bytes_per_s", lag.bytes_per_s.own},
       {"usual_bytes_per_s", lag.bytes_per_s.usual},
       {"running_share", lag.running.own}}};
}

}  // namespace

StageResult find_slow_hosts(const StageInput& input) {
  using namespace std::chrono_literals;
  const std::vector<std::string>& names = input.context.cluster.hosts;
  const int count = static_cast<int>(names.size());
  StageResult result{.slow_hosts = std::set<int>()};
  if (count < 3) {
    result.leave_untested("the hosts' speed, because comparing them needs three hosts");
    return result;
  }
  result.has_tested = true;
  const auto retest = [&](const std::set<int>& suspects, std::set<int> hosts) {
    hosts.insert(suspects.begin(), suspects.end());
    // Where a suspect's pages lie may be all that is wrong with it.
    return input.prober.time_hosts(hosts, suspects, 100ms);
  };
  std::set<int> all;
  for (int host = 0; host < count; ++host) all.insert(host);
  const double min_share = input.context.limits().min_host_speed;

  std::vector<Finding> findings;
  for (const auto& [host, lag] :
       hosts_that_lag(input.prober.time_hosts(all, all, 40ms), min_share, retest)) {
    result.slow_hosts->insert(host);
    findings.push_back(slow_host(names[host], lag, min_share));
    result.leave_untested(fmt::format("the links of {}, because the host is slow", names[host]));
  }
  add_unless_widespread(result.findings, findings, count, "hosts are slow");
  return result;
}

}  // namespace crosstalk
