#include "watch/job_meter.hpp"

#include <set>

namespace crosstalk {
namespace {

/// For a NIC that does not time its pauses, the frames must tell.
bool is_paused(const PortSpan& span) {
  constexpr double least_share = 0.05;
  constexpr double least_frames_per_s = 100;
  return span.paused ? span.paused >= least_share : span.pause_frames_per_s >= least_frames_per_s;
}

const WatchedPort* find_incast_sink(const std::vector<const WatchedPort*>& nics, double idle_bps) {
  constexpr double least_fan_in = 1.3;
  const WatchedPort* sink =
      std::ranges::max(nics, {}, [](const WatchedPort* nic) { return nic->span.in_bps; });
  double most_sent = 0;
  double all_sent = 0;
  for (const WatchedPort* nic : nics) {
    most_sent = std::max(most_sent, nic->span.out_bps.value_or(0));
    all_sent += nic->span.out_bps.value_or(0);
  }
  // What comes from outside the job, such as from storage, is not its incast.
  const double taken = sink->span.in_bps.value_or(0);
  return most_sent >= idle_bps && std::min(taken, all_sent) >= least_fan_in * most_sent ? sink
                                                                                        : nullptr;
}

int counted_on(int spans, bool goes_on) { return goes_on ? std::min(spans, INT32_MAX - 1) + 1 : 0; }

}  // namespace

JobMeter::JobMeter(const std::vector<WatchedPort>& ports, double idle_bps) : idle_bps_(idle_bps) {
  ListedJob all{"all hosts"};
  for (const WatchedPort& port : ports) {
    if (!port.is_nic) continue;
    if (all.hosts.empty() || all.hosts.back() != port.subject.host) {
      hosts_.add(all.hosts.emplace_back(port.subject.host));
      nics_of_host_.emplace_back();
    }
    nics_of_host_.back().push_back(&port);
  }
  list({all});
}

int JobMeter::list(const std::vector<ListedJob>& table) {
  const std::string unlisted = "unlisted hosts";
  std::map<std::string, std::set<int>> hosts_of_job;
  std::vector<int> users(nics_of_host_.size());
  std::set<std::string> unwatched;
  for (const ListedJob& job : table)
    for (const std::string& name : job.hosts)
      if (const std::vector<int> found = hosts_.find(name); found.size() != 1)
        unwatched.insert(name);
      else if (hosts_of_job[job.name].insert(found.front()).second)
        ++users[found.front()];
  for (int host = 0; host < std::ssize(users); ++host)
    if (users[host] == 0) hosts_of_job[unlisted].insert(host);

  std::erase_if(jobs_, [&](const auto& job) { return !hosts_of_job.contains(job.first); });
  for (const auto& [name, hosts] : hosts_of_job) {
    WatchedJob& job = jobs_[name];
    job.is_listed = name != unlisted;
    job.nics.clear();
    for (const int host : hosts)
      job.nics.insert(job.nics.end(), nics_of_host_[host].begin(), nics_of_host_[host].end());
    job.rates = {
        .job = name,
        .hosts = static_cast<int>(hosts.size()),
        .nics = static_cast<int>(job.nics.size()),
        .shares_hosts = std::ranges::any_of(hosts, [&](int host) { return users[host] > 1; })};
  }
  return static_cast<int>(unwatched.size());
}

void JobMeter::measure(WatchedJob& job) const {
  JobRateRow& rates = job.rates;
  rates.nics_read = 0;
  rates.out_bps = rates.in_bps = rates.paused_share = std::nullopt;
  for (const WatchedPort* nic : job.nics) {
    rates.paused_share = std::max(rates.paused_share, nic->span.paused);
    if (!nic->span.out_bps || !nic->span.in_bps) continue;
    ++rates.nics_read;
    rates.out_bps = rates.out_bps.value_or(0) + *nic->span.out_bps;
    rates.in_bps = rates.in_bps.value_or(0) + *nic->span.in_bps;
  }
  job.most_paused = std::ranges::max(job.nics, {}, [](const WatchedPort* nic) {
    return std::tuple(is_paused(nic->span), nic->span.paused, nic->span.pause_frames_per_s);
  });
  job.incast_sink = find_incast_sink(job.nics, idle_bps_);
  job.paused_spans = counted_on(job.paused_spans, is_paused(job.most_paused->span));
  job.sending_spans = counted_on(job.sending_spans, rates.out_bps >= idle_bps_);
}

void JobMeter::close_span() {
  for (auto& [name, job] : jobs_) {
    measure(job);
    // With many of its NICs unread, the rest may be the ones that always send least.
    const JobRateRow& rates = job.rates;
    if (job.is_listed && 4 * rates.nics_read >= 3 * rates.nics)
      job.state =
          job.history.take(std::max(*rates.out_bps, *rates.in_bps) / rates.nics_read, idle_bps_);
  }
}

}  // namespace crosstalk
