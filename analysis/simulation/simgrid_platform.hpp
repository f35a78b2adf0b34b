#pragma once

#include "analysis/simulation/simulator.hpp"

namespace crosstalk {

/// SimGrid's platform.xml, with a host for each process and each pair's route spelt out.
///
/// A pair of hosts has one route. So a rank has a relay process for each further connection from a
/// peer, which takes in that connection's part of a message and tells the rank in no time.
class SimgridPlatform {
 public:
  explicit SimgridPlatform(CaseExport& out);

  /// Lane 0 is the rank itself.
  [[nodiscard]] int process_of(int rank, int lane) const {
    return lane == 0 ? rank : first_relays_[rank] + lane - 1;
  }
  [[nodiscard]] const std::vector<std::string>& hosts() const { return hosts_; }
  /// For a pair with a message, once.
  void add_routes(int from, int to);
  void write() const;

 private:
  /// Links that adaptive routing fills together, as the one link that they amount to.
  struct Trunk {
    std::vector<LinkDirection> directions;
    double bytes_per_second = HUGE_VAL;

    bool operator==(const Trunk&) const = default;
  };

  std::string use_link(const std::string& id, double bytes_per_second);
  std::string use_path(const Path& path);
  std::string use_trunks(int from_nic, int to_nic);
  void add_route(int from, int to, const std::string& links);
  [[nodiscard]] double payload_rate(LinkDirection direction) const;

  CaseExport& out_;
  Routes routes_;
  std::vector<std::string> hosts_;
  std::vector<int> first_relays_;
  std::map<std::string, std::string> links_;
  std::map<LinkDirection, Trunk> trunks_;  ///< by their first directions
  std::map<LinkDirection, LinkDirection> trunk_of_;
  std::string route_lines_;
};

}  // namespace crosstalk
