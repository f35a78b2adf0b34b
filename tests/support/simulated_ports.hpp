#pragma once

#include <functional>
#include <map>

#include "record/header.hpp"
#include "watch/readings.hpp"

namespace crosstalk {

/// The counters of hosts h0, h1... whose 400 Gb/s NICs do as they are set to.
class SimulatedPorts {
 public:
  struct Nic {
    double out_bps = 0;
    double in_bps = 0;
    double paused = 0;
    double pausing = 0;
    bool is_up = true;
    bool is_heard = true;
    bool is_readable = true;               ///< if not, only its link's state is
    std::map<std::string, double> counts;  ///< by meaning
  };

  /// Each NIC has `spare_counters` more, which never move.
  SimulatedPorts(int hosts, int nics_each, int spare_counters = 0);

  RecordHeader header;
  std::int64_t time_ns = 0;

  Nic& nic(int host, int number = 0) { return nics_[host * nics_each_ + number]; }
  /// Every NIC of these hosts sends and receives at this rate.
  void run_ring(int first_host, int hosts, double bps);
  /// Gives `take` each NIC's readings after that time.
  void advance(double seconds, const std::function<void(const Readings&)>& take);

 private:
  int nics_each_;
  std::vector<Nic> nics_;
};

}  // namespace crosstalk
