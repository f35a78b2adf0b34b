#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace crosstalk {

using ColumnValues =
    std::variant<std::vector<std::uint8_t>, std::vector<std::int32_t>, std::vector<std::int64_t>,
                 std::vector<double>, std::vector<std::string>>;

/// Some rows of a table, column by column.
struct Block {
  struct Column {
    std::string name;
    std::string units;
    ColumnValues values;
    bool may_be_absent = false;  ///< from a file, and then reads as zeros
  };

  std::string table;
  bool may_be_absent = false;
  std::vector<Column> columns;
  std::size_t rows = 0;

  /// As in "iterations/end_ns".
  [[nodiscard]] std::string path_of(const Column& column) const {
    return table + '/' + column.name;
  }

  template <class Value>
  [[nodiscard]] std::span<const Value> values(std::string_view name) const {
    return std::get<std::vector<Value>>(std::ranges::find(columns, name, &Column::name)->values);
  }

  void resize(std::size_t count) {
    rows = count;
    for (Column& column : columns)
      std::visit([&](auto& values) { values.resize(count); }, column.values);
  }
};

}  // namespace crosstalk
