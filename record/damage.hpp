#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>

#include "core/error.hpp"

namespace crosstalk {

template <class Table>
bool is_row_of(std::int64_t index, const Table& table) {
  return index >= 0 && index < std::ssize(table);
}

/// For code that has a header but not its `RecordReader`.
inline void require_intact(bool is_intact, std::string_view complaint) {
  if (!is_intact)
    throw InputError("the record is damaged: {}; if it is a copy, copy it again", complaint);
}

}  // namespace crosstalk
