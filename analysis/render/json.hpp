#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "analysis/stats/statistics.hpp"
#include "core/finding.hpp"
#include "core/units.hpp"
#include "model/gpu_use.hpp"

// The forms that every command's JSON shares.
namespace crosstalk {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json json_of(const std::optional<Estimate>& estimate) {
  if (!estimate) return nullptr;
  const auto& ends = estimate->ci95;
  return {{"value", estimate->value},
          {"ci95", ends ? Json::array({ends->low, ends->high}) : Json()}};
}

inline Json json_of(const Finding& finding) {
  return {{"code", finding.code.name()},
          {"severity", name_of(finding.severity)},
          {"subjects", names_of(finding.subjects)},
          {"summary", finding.summary},
          {"advice", finding.advice.empty() ? Json() : Json(finding.advice)},
          {"evidence", finding.evidence}};
}

inline Json json_of(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) list.push_back(json_of(finding));
  return list;
}

inline void add_gpu_use(Json& arm, const std::optional<GpuUse>& use) {
  arm["wasted_gpu_s"] = use ? Json(use->wasted_s) : Json();
  arm["gpu_use"] = use ? Json(use->share) : Json();
}

/// A rank's mean compute, and the step's length if communication took no time.
inline Json step_json(Duration compute, Duration ideal) {
  return {{"compute_s", seconds(compute)}, {"ideal_s", seconds(ideal)}};
}

/// Indented, and with invalid UTF-8 replaced.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace crosstalk
