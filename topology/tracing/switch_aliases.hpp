#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/disjoint_sets.hpp"
#include "topology/fabric.hpp"
#include "topology/tracing/trace.hpp"

namespace crosstalk {

/// Where a rank's traces begin and end.
struct TraceEnd {
  std::string host;
  std::string name;  ///< of its NIC, as in link names
  int nic = -1;      ///< in the fabric file
};

/// The runs of labels in a DNS name: "a.b" gives "a", "a.b" and "b".
std::vector<std::string> label_runs(const std::string& name);

/// Works out which of the addresses in some traces are one switch's, and what that is called.
///
/// A switch is named by the fabric file's `addresses`, or by a reverse name that holds the
/// fabric file's name for it, or by being the only one that the fabric file has at that place on
/// most traces. Failing those it is known by an address.
class SwitchAliases {
 public:
  SwitchAliases(std::span<const Trace> traces, std::span<const TraceEnd> ends,
                const Fabric* blueprint);

  struct Switch {
    std::string name;
    int planned = -1;  ///< its node in the fabric file
    int tier = 0;
    std::vector<std::string> addresses;
  };

  /// The number of each hop's address, from 0. `trace` is one of those that it was given.
  [[nodiscard]] std::span<const int> addresses_of(const Trace& trace) const {
    return std::span(hop_addresses_)
        .subspan(first_hops_[&trace - traces_.data()], trace.hops.size());
  }
  [[nodiscard]] std::size_t address_count() const { return numbers_.size(); }
  [[nodiscard]] const Switch& switch_at(int address) const {
    return switches_[switch_of_[address]];
  }
  /// False where a switch answers with one address on all its ports, which hides parallel cables.
  [[nodiscard]] bool tells_ports_apart() const { return tells_ports_apart_; }
  /// The lower of the two addresses on the cable that has this one.
  [[nodiscard]] std::string cable_address(const std::string& address) const;

 private:
  void name_by_blueprint();
  void find_kind_of_addresses();
  void join(int one, int other);
  void join_at_nics();
  void join_by_neighbours();
  void name_by_place();
  void list_switches();
  [[nodiscard]] std::string mate_of(const std::string& address) const;

  std::span<const Trace> traces_;
  std::span<const TraceEnd> ends_;
  const Fabric* blueprint_;
  std::unordered_map<std::string, int> numbers_;  ///< of addresses
  std::vector<int> hop_addresses_;
  std::vector<std::size_t> first_hops_;  ///< of each trace, in `hop_addresses_`
  DisjointSets sets_{0};
  std::vector<int> planned_;  ///< for the address that stands for each set
  std::vector<int> switch_of_;
  std::vector<Switch> switches_;
  bool tells_ports_apart_ = true;
  bool has_wide_subnets_ = true;  ///< cables are /30, and not /31
};

}  // namespace crosstalk
