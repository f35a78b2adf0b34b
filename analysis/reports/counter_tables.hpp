#pragma once

#include "analysis/render/text_table.hpp"
#include "analysis/stats/summary.hpp"

namespace crosstalk {

/// In the order that reports show them.
enum class CounterTopic { pauses, marks, queues, losses, traffic };

/// By the words of its name, since the switches' counters are named by the operator.
CounterTopic topic_of(std::string_view meaning);
/// Whether it is one priority's part of another counter.
bool is_one_priority(std::string_view meaning);

/// A job's counters that moved, alone and together. Footnotes name those that stayed at zero, and
/// say why the others are absent.
TextTable counters_table(const JobSummary& job);
/// The same for all jobs and in brief, leaving out the counts of traffic.
TextTable counted_events_table(const Summary& summary);

}  // namespace crosstalk
