#pragma once

#include <cstdint>
#include <tuple>

#include "record/counter_rows.hpp"
#include "record/detail_rows.hpp"
#include "record/phase_rows.hpp"
#include "record/plan_rows.hpp"
#include "record/rank_row.hpp"
#include "record/real_job_rows.hpp"
#include "record/step_rows.hpp"

// The record's tables. docs/record.md describes them to users, whose scripts depend on every name.
namespace crosstalk {

inline constexpr std::int64_t format_version = 1;

/// The tables that grow phase by phase.
using PhaseTables = std::tuple<PhaseRow, WindowRow, IterationRow, FlowRow, CounterSampleRow,
                               PathRow, EventRow, SendingRow, MessageRow, RankTotalRow, StepTimeRow,
                               JobRateRow, AlertRow, CollectiveRow>;

}  // namespace crosstalk
