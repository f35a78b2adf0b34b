#pragma once

#include <string>
#include <vector>

#include "analysis/summary.hpp"

// The words and tables that the terminal and HTML reports share.
namespace crosstalk {

/// The run's answer, the most important sentence first. There is always at least one.
std::vector<std::string> answer_sentences(const Summary& summary);

/// Where and how it was measured, in one line.
std::string describe_setting(const Summary& summary);
std::string describe_job(const JobRow& job);

struct TextTable {
  std::vector<std::string> headings;
  std::size_t label_columns = 0;  ///< the rest hold figures
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> footnotes;
};

TextTable figures_table(const Summary& summary);
TextTable counters_table(const JobSummary& job);

}  // namespace crosstalk
