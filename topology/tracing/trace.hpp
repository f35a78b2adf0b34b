#pragma once

#include <string>
#include <vector>

namespace crosstalk {

struct Hop {
  std::string address;
  std::string name;  ///< its reverse name in DNS, if it has one

  auto operator<=>(const Hop&) const = default;
  void serialize(auto& archive) { archive(address, name); }
};

/// The switches that answered probes with one flow's addresses and ports.
struct Trace {
  int source = 0;  ///< ranks
  int destination = 0;
  int flow = 0;
  int entropy_index = 0;  ///< of the flow's entropy
  std::vector<Hop> hops;
  bool is_whole = false;  ///< every switch answered, and the destination is after the last

  void serialize(auto& archive) {
    archive(source, destination, flow, entropy_index, hops, is_whole);
  }
};

}  // namespace crosstalk
