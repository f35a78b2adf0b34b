#pragma once

#include <optional>

#include "analysis/reports/verdict/verdict.hpp"
#include "record/header.hpp"

namespace crosstalk {

// Keys of /about in the record of an acceptance.
inline constexpr const char* usual_rate_key = "usual_rate_bps";
inline constexpr const char* usual_latency_key = "usual_latency_s";

/// In place of the header's own pairs and findings.
void record_verdict(RecordHeader& header, const Verdict& verdict);
/// Nothing unless the record has the tables that `record_verdict` writes. Throws InputError if
/// they are damaged.
std::optional<Verdict> recorded_verdict(const RecordHeader& header);

}  // namespace crosstalk
