#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "topology/fabric.hpp"

namespace crosstalk {

/// The greatest flow, in one direction, from half of the hosts to the others. The halves keep pods
/// and leaves together, or cut a torus across its longest side. That is the worst split of a
/// regular fabric; an irregular one may have a worse.
struct Bisection {
  std::optional<std::int64_t> links;
  std::optional<Rate> rate;
  std::optional<double> share_of_full;  ///< of what the smaller half's NICs can send
  std::string absent_because;
};

Bisection bisection_of(const Fabric& fabric);

}  // namespace crosstalk
