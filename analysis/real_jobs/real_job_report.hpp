#pragma once

#include "analysis/render/text_table.hpp"
#include "record/reader.hpp"

namespace crosstalk {

/// What a record says of other programs than Crosstalk.
struct RealJobReport {
  std::vector<std::string> answer;
  std::vector<TextTable> tables;
  std::string charts;  ///< HTML
  std::vector<Finding> findings;
  std::string json;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string page() const;
};

inline bool is_of_real_jobs(const RecordHeader& header) {
  return !header.fact(observer_key).empty();
}

RealJobReport report_real_jobs(const RecordReader& record);

// For each observer:
RealJobReport report_watch(const RecordReader& record);
RealJobReport report_inspector(const RecordReader& record);

}  // namespace crosstalk
