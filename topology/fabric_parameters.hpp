#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// The `key=value,...` that follows a generator's name or a file's.
class Parameters {
 public:
  Parameters(std::string_view text, const std::vector<std::string>& known);

  [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }

  template <class Parse>
  auto get(const std::string& key, Parse parse) const {
    if (!has(key)) throw InputError("{}= is missing", key);
    return located(key, [&] { return parse(values_.at(key)); });
  }
  template <class Parse>
  auto find(const std::string& key, Parse parse) const {
    return has(key) ? std::optional(get(key, parse)) : std::nullopt;
  }

  [[nodiscard]] int count(const std::string& key, int least = 1) const;
  [[nodiscard]] int count_or(const std::string& key, int otherwise) const {
    return has(key) ? count(key) : otherwise;
  }

  /// Refuses those of `keys` that are given, since they have no meaning `when` ("with radix=").
  void forbid(const std::vector<std::string>& keys, std::string_view when) const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace crosstalk
