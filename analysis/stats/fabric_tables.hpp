#pragma once

#include <optional>

#include "record/fabric_rows.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

enum class FabricOrigin { given, traced };

/// In place of any earlier one of that origin.
void store_fabric(FabricTables& tables, FabricOrigin origin, const Fabric& fabric);

/// Throws InputError if the tables are damaged, so a reader can trust every index in the result.
std::optional<Fabric> stored_fabric(const FabricTables& tables, FabricOrigin origin);

}  // namespace crosstalk
