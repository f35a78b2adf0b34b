#pragma once

#include <string>
#include <vector>

#include "analysis/render/json.hpp"
#include "analysis/reports/verdict/verdict.hpp"

// What `accept`'s own outputs share with the report of its record.
namespace crosstalk {

Json verdict_fields(const Verdict& verdict);
/// Its findings, details and charts. `given` may be null.
std::string verdict_section(const Verdict& verdict, const Fabric* given);

/// Those of `findings` that the verdict's text and page do not already show.
std::vector<Finding> findings_beyond(const Verdict& verdict, std::vector<Finding> findings);

}  // namespace crosstalk
