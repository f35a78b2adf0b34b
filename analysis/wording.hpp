#pragma once

#include <string>
#include <vector>

#include "analysis/summary.hpp"
#include "analysis/text_table.hpp"

// The words and tables that the terminal and HTML reports share.
namespace crosstalk {

/// The run's answer, the most important sentence first. There is always at least one.
std::vector<std::string> answer_sentences(const Summary& summary);

/// Where and how it was measured, in one line.
std::string describe_setting(const Summary& summary);
std::string describe_job(const JobRow& job);

TextTable figures_table(const Summary& summary);
/// Each job's payload through NICs and inside hosts, and the NICs that it loaded.
TextTable traffic_table(const Summary& summary);

}  // namespace crosstalk
