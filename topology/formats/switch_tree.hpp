#pragma once

#include <map>

#include "topology/fabric_parameters.hpp"
#include "topology/formats/assembly.hpp"

namespace crosstalk {

/// A scheduler's view of a fabric: what is under each switch or block, and no cables.
class SwitchTree {
 public:
  struct Unit {
    std::string origin;
    std::string name;
    std::vector<std::string> hosts;
    std::vector<std::string> children;
    bool is_block = false;
    int tier = 0;
    Assembly::Part part;
  };

  /// `nics=` and `cables=` supply what it lacks.
  explicit SwitchTree(const Parameters& parameters);

  void add(Unit unit);
  /// From a list such as "8,16".
  void set_block_sizes(std::string_view sizes);
  Assembly assemble() &&;

 private:
  Unit& child_named(const std::string& name);
  void find_tier(Unit& top);
  void add_hosts();
  void add_host(const std::string& host, const std::vector<const Unit*>& leaves);
  void add_uplinks();
  void join_blocks();

  int nics_;  ///< 0 if not given
  std::optional<std::vector<int>> cables_;
  std::vector<Unit> units_;
  std::map<std::string, std::size_t> unit_named_;
  std::vector<int> block_sizes_;
  bool has_blocks_ = false;
  std::int64_t listed_hosts_ = 0;
  std::int64_t listed_children_ = 0;
  Assembly assembly_;
};

}  // namespace crosstalk
