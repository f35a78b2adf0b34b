#pragma once

#include <optional>
#include <string>
#include <utility>

namespace crosstalk {

/// What a probe measured, or why it measured nothing. A failure is never a zero.
template <class Value>
struct Reading {
  std::optional<Value> value;
  std::string error;  ///< the cause, where there is no value

  static Reading failed(std::string cause) { return {std::nullopt, std::move(cause)}; }

  void serialize(auto& archive) { archive(value, error); }
};

}  // namespace crosstalk
