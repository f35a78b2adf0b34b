#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace crosstalk {

/// The entries of a cell that holds a list, exactly as written. An empty cell has none.
inline std::vector<std::string> entries_of(std::string_view cell) {
  std::vector<std::string> entries(cell.empty() ? 0 : 1);
  for (const char letter : cell) {
    if (letter == '\n')
      entries.emplace_back();
    else
      entries.back() += letter;
  }
  return entries;
}

/// One entry to a line. A line end inside an entry becomes a space.
inline std::string cell_of(const std::vector<std::string>& entries) {
  std::string cell;
  for (const std::string& entry : entries) {
    if (&entry != entries.data()) cell += '\n';
    for (const char letter : entry) cell += letter == '\n' ? ' ' : letter;
  }
  return cell;
}

}  // namespace crosstalk
