#pragma once

#include "analysis/simulation/simulator.hpp"

namespace crosstalk {

struct Ns3Options {
  std::vector<int> nics;  ///< the fabric's, which become nodes 0 and up
  bool has_nvswitches = false;
  bool keeps_latency_short = false;  ///< with smaller packets, where messages wait for each other
};

/// A fabric as the RDMA models of ns-3 (HPCC's, ASTRA-sim's and SimAI's) can load it. The nodes are
/// the NICs, a switch inside each host, the fabric's switches, and then couplers.
///
/// A coupler is a two-port switch in the middle of a cable. The loader keeps one link between two
/// nodes, so parallel cables need them, and so does every cable of that tier, to stay as short.
class Ns3Network {
 public:
  /// PPP, IP, UDP, and a class and a sequence number.
  static constexpr double header_bytes = 48;

  struct Link {
    int one = 0;
    int other = 0;
    std::int64_t bps = 0;
    std::int64_t delay_ns = 0;
  };

  Ns3Network(const CaseExport& out, const Ns3Options& options);

  [[nodiscard]] int nic_count() const { return nic_count_; }
  [[nodiscard]] int nvswitch_count() const { return nvswitch_count_; }
  [[nodiscard]] int node_count() const { return node_count_; }
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  [[nodiscard]] Bytes payload() const { return payload_; }
  [[nodiscard]] bool has_couplers() const { return !couplers_.empty(); }
  /// The most by which a link's delay had to exceed the model's.
  [[nodiscard]] double added_latency_s() const { return added_latency_s_; }

  /// All that a connection visits, from its source's NIC to its destination's.
  [[nodiscard]] std::vector<int> nodes_on(const Connection& connection) const;
  /// All of a topology file but its first line.
  [[nodiscard]] std::string switches_and_links() const;

 private:
  void add_link(int one, int other, double payload_bps, double latency_s);
  void add_cables();

  const CaseExport& out_;
  std::vector<int> node_of_;       ///< for each of the fabric's nodes, or -1
  std::map<int, int> nvswitches_;  ///< by host
  std::map<int, int> couplers_;    ///< by link
  std::vector<Link> links_;
  int nic_count_ = 0;
  int nvswitch_count_ = 0;
  int node_count_ = 0;
  Bytes payload_ = 0;
  double added_latency_s_ = 0;
};

}  // namespace crosstalk
