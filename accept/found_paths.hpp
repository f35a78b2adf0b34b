#pragma once

#include <optional>
#include <string>

#include "accept/context.hpp"
#include "probing/path_finder.hpp"

namespace crosstalk {

/// The paths between the pairs that reach each other, and the names of their links.
struct FoundPaths {
  LinkTable links;
  Discovery found;
  std::optional<Fabric> inferred;  ///< where there is no fabric file

  /// The rank at its lower end, if that is a NIC.
  [[nodiscard]] std::optional<int> rank_on(const AcceptContext& context, int link) const;
  [[nodiscard]] Subject subject(const AcceptContext& context, int link) const;
  /// By its two ports where they are known: "gpu002 mlx5_1 <-> su1-rail1 swp2".
  [[nodiscard]] std::string describe(const AcceptContext& context, int link) const;
};

}  // namespace crosstalk
