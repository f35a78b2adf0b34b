#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/host/socket_address.hpp"
#include "core/units.hpp"
#include "probing/path_search.hpp"

namespace crosstalk {

/// Learns a flow's path from the switches' answers to packets that expire on the way. It needs no
/// privilege. Switches answer from a slow CPU, so probes go one at a time, and ever more slowly
/// while answers are lost.
class Tracer {
 public:
  /// What switches may hash.
  struct Target {
    SocketAddress from;
    SocketAddress to;
    bool is_tcp = true;
    int traffic_class = 0;
    std::string interface;
  };
  /// Nothing may be listening on a TCP target's port.
  TracedRoute trace(const Target& target);
  /// If switches have ever answered, it tries again after it has given up.
  void try_again();

 private:
  struct Answer {
    enum class Kind { none, expired, arrived, unreachable };
    Kind kind = Kind::none;
    std::string address;
  };

  TracedRoute follow(const Target& target, std::optional<int> switches);
  Answer ask(const Target& target, int hop_limit);
  [[nodiscard]] static Answer probe(const Target& target, int hop_limit, Duration probe_timeout);

  std::map<std::string, TracedRoute> plain_routes_;  ///< to a closed UDP port, by address
  Duration gap_{0};
  int unanswered_traces_ = 0;
  bool is_rate_limited_ = false;
  bool has_traced_ = false;
};

/// Reverse names. It stops asking once the resolver has been slow.
class HopNames {
 public:
  const std::string& name_of(const std::string& address);

 private:
  std::map<std::string, std::string> names_;
  bool is_slow_ = false;
};

}  // namespace crosstalk
