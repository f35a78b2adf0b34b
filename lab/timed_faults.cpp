#include "lab/timed_faults.hpp"

#include <csignal>
#include <thread>

#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// This /proc is the lab's own, and shows no other process.
std::vector<pid_t> ranks_in(const fs::path& space) {
  std::vector<pid_t> ranks;
  std::error_code ignored;
  const fs::path wanted = fs::read_symlink(space);
  for (const auto& entry : fs::directory_iterator("/proc", ignored)) {
    const auto id = to_integer(entry.path().filename().string());
    if (id && fs::read_symlink(entry.path() / "ns/net", ignored) == wanted &&
        read_system_file(entry.path() / "environ").value_or("").find("OMPI_COMM_WORLD_RANK=") !=
            std::string::npos)
      ranks.push_back(static_cast<pid_t>(*id));
  }
  return ranks;
}

}  // namespace

std::set<int> links_down_at(const std::vector<Outage>& outages, Duration time) {
  std::set<int> down;
  for (const Outage& outage : outages)
    if (time >= outage.start && (!outage.length || time < outage.start + *outage.length))
      down.insert(outage.link);
  return down;
}

void play_outages(Network& network) {
  const auto launched = Clock::now();
  const std::vector<Outage>& outages = network.built().outages;
  std::set<Duration> times;
  for (const Outage& outage : outages)
    times.insert({outage.start, outage.start + outage.length.value_or(Duration::zero())});
  times.erase(Duration::zero());
  for (const Duration time : times) {
    std::this_thread::sleep_until(launched + time);
    network.set_links_down(links_down_at(outages, time));
  }
}

void throttle_host(const Network& network, int host, double share) {
  constexpr Duration period = std::chrono::milliseconds(10);
  constexpr int periods_between_looks = 20;
  std::vector<pid_t> ranks;
  for (int turn = 0;; turn = (turn + 1) % periods_between_looks) {
    const auto resumed = Clock::now();
    for (const pid_t rank : ranks) ::kill(rank, SIGCONT);
    std::this_thread::sleep_for(scaled(period, share));
    for (const pid_t rank : ranks) ::kill(rank, SIGSTOP);
    // On a busy machine this wakes late, and the ranks must then rest for longer.
    const auto next = resumed + scaled(Clock::now() - resumed, 1 / share);
    if (turn == 0) ranks = ranks_in(network.path_of(host));
    std::this_thread::sleep_until(next);
  }
}

void freeze_ranks(const Network& network, int host, Duration start) {
  const auto count = static_cast<std::size_t>(network.built().fabric.hosts[host].nic_count);
  std::this_thread::sleep_for(start);
  for (std::vector<pid_t> ranks; ranks.size() < count;
       std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    ranks = ranks_in(network.path_of(host));
    for (const pid_t rank : ranks) ::kill(rank, SIGSTOP);
  }
}

}  // namespace crosstalk
