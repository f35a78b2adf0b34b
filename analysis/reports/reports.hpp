#pragma once

#include <string>

#include "analysis/stats/summary.hpp"

namespace crosstalk {

std::string text_report(const Summary& summary);
std::string json_report(const Summary& summary);
/// A row for each arm, job and kind of phase. What does not apply is an empty cell.
std::string csv_report(const Summary& summary);
/// A table for each job and kind of phase, laid out as nccl-tests prints a size sweep.
std::string nccl_tests_report(const Summary& summary);
/// One page that needs no other file and no network.
std::string html_report(const Summary& summary);

}  // namespace crosstalk
