#pragma once

#include <string_view>
#include <vector>

#include "core/finding.hpp"

// Where much of a cluster fails at once, the cause is unlikely to be in each part.
namespace crosstalk {

/// Adds findings of one kind about single parts, out of so many `parts`; or, if they are too many,
/// one `fabric-wide` finding that names no part.
void add_unless_widespread(std::vector<Finding>& to, const std::vector<Finding>& findings,
                           int parts, std::string_view what);
/// Likewise for findings of several kinds, each of which may name many hosts or parts of them.
void add_by_code(std::vector<Finding>& to, const std::vector<Finding>& findings, int hosts);

}  // namespace crosstalk
