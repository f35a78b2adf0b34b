// simulate_watch RECORD HOSTS SECONDS - watches simulated hosts of 8 NICs, whose jobs and faults
// come and go. It prints its peak memory in KiB after each seventh of the time, and when the record
// is whole.
#include <fmt/format.h>

#include <random>
#include <string>

#include "core/error.hpp"
#include "core/files.hpp"
#include "support/simulated_ports.hpp"
#include "watch/watch_session.hpp"

namespace {

/// Not by getrusage, whose peak begins at that of the process which started this one.
void print_peak_memory() {
  constexpr std::string_view key = "VmHWM:";
  const std::string status = crosstalk::read_system_file("/proc/self/status").value();
  fmt::print("{}\n", std::stol(status.substr(status.find(key) + key.size())));
}

void simulate(const std::string& record, int hosts, int length) {
  using namespace crosstalk;
  if (length < 7) throw InputError("give at least 7 seconds");
  constexpr int nics = 8;
  constexpr int other_mlx5_counters = 43;
  SimulatedPorts ports(hosts, nics, other_mlx5_counters);
  const WatchFiles files{record, record + ".jobs", record + ".prom"};
  write_output_file(files.jobs, "", Existing::replace);
  WatchSession session(files, ports.header, std::chrono::seconds(10));
  std::mt19937 random(std::random_device{}());
  for (int second = 1; second <= length; ++second) {
    if (second % 600 == 1) {
      write_output_file(files.jobs, fmt::format("{} h[0-{}]\n", second, hosts - 1),
                        Existing::replace);
      ++ports.nic(0, second / 600 % nics).counts["link_downs"];
    }
    for (int nic = 0; nic < hosts * nics; ++nic) {
      ports.nic(0, nic).out_bps = ports.nic(0, nic).in_bps =
          std::uniform_real_distribution(2e11, 3e11)(random);
      ports.nic(0, nic).paused = second % 600 < 100 ? 0.2 : 0;
    }
    ports.advance(1, [&](const Readings& readings) { session.take(readings); });
    session.tend(Duration(ports.time_ns));
    if (second % (length / 7) == 0) print_peak_memory();
  }
  session.stop(Duration(ports.time_ns));
  session.finish();
  print_peak_memory();
}

}  // namespace

int main(int count, char** words) {
  try {
    if (count == 4) simulate(words[1], std::stoi(words[2]), std::stoi(words[3]));
    return count == 4 ? 0 : 2;
  } catch (const std::exception& failure) {
    std::ignore = std::fputs(failure.what(), stderr);
    return 1;
  }
}
