#include "topology/fabric_parameters.hpp"

#include <algorithm>

#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {

Parameters::Parameters(std::string_view text, const std::vector<std::string>& known) {
  if (trim(text).empty()) return;
  for (const auto part : split_assignments(text)) {
    const Assignment assignment = parse_assignment(part);
    const std::string key = lower(assignment.key);
    if (std::ranges::find(known, key) == known.end()) refuse_unknown("parameter", key, known);
    if (!values_.emplace(key, assignment.value).second) throw InputError("{}= is given twice", key);
  }
}

int Parameters::count(const std::string& key, int least) const {
  return static_cast<int>(
      get(key, [&](std::string_view text) { return parse_integer(text, least, most_ranks); }));
}

void Parameters::forbid(const std::vector<std::string>& keys, std::string_view when) const {
  for (const std::string& key : keys)
    if (has(key)) throw InputError("{}= cannot be given {}", key, when);
}

}  // namespace crosstalk
