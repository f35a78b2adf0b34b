#pragma once

#include <string>
#include <vector>

#include "analysis/render/text_table.hpp"
#include "analysis/stats/summary.hpp"

// The words that the terminal and HTML reports share.
namespace crosstalk {

struct ChangeWords {
  std::string_view more;
  std::string_view less;
  std::string_view unclear;
};

/// "is 11% slower beside bert, 95% interval 9–13%", for a change whose zero means none.
std::string describe_change(const Estimate& change, const ChangeWords& words,
                            std::string_view context);
std::string signed_percent(double change);
/// With its interval in brackets. These two give a dash for what is absent.
std::string format_estimate(const std::optional<Estimate>& estimate, std::string (*format)(double));
std::string format_time(std::optional<double> time);

/// The jobs' gains, and then their times. There may be none.
std::vector<std::string> result_sentences(const Summary& summary);
/// The run's answer, the most important sentence first. There is always at least one.
std::vector<std::string> answer_sentences(const Summary& summary);

/// Where and how it was measured, in one line.
std::string describe_setting(const Summary& summary);
std::string describe_job(const JobRow& job);

}  // namespace crosstalk
