#pragma once

#include <span>
#include <string_view>
#include <tuple>

#include "record/hdf5_file.hpp"

// Turns rows into columns and back. A row type names its `table` and lists its `columns()`.
namespace crosstalk {

template <class Row, class Field>
struct Column {
  std::string_view name;
  Field Row::*field;
  std::string_view units;
};

template <class Row, class Field>
constexpr Column<Row, Field> column(std::string_view name, Field Row::*field,
                                    std::string_view units = "") {
  return {name, field, units};
}

namespace table_detail {

template <class Field>
struct Storage {
  using Type = std::conditional_t<std::is_same_v<Field, bool>, std::uint8_t, Field>;
  static constexpr bool is_nullable = false;
};
template <class Value>
struct Storage<std::optional<Value>> : Storage<Value> {
  static constexpr bool is_nullable = true;
};

template <class Row, class Field>
std::string path_of(const Column<Row, Field>& column) {
  return std::string(Row::table) + '/' + std::string(column.name);
}

template <class Row, class Field>
void append_column(Hdf5File& file, const Column<Row, Field>& column, std::span<const Row> rows) {
  using Stored = typename Storage<Field>::Type;
  std::vector<Stored> values(rows.size());
  if constexpr (Storage<Field>::is_nullable) {
    std::vector<std::uint8_t> valid(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      values[i] = (rows[i].*column.field).value_or(Stored{});
      valid[i] = (rows[i].*column.field).has_value();
    }
    file.append(path_of(column) + "_valid", "flag", ColumnValues(std::move(valid)));
  } else {
    for (std::size_t i = 0; i < rows.size(); ++i) values[i] = rows[i].*column.field;
  }
  file.append(path_of(column), std::string(column.units), ColumnValues(std::move(values)));
}

template <class Stored>
std::vector<Stored> read_values(const Hdf5File& file, const std::string& path, std::size_t first,
                                std::size_t count) {
  ColumnValues values = std::vector<Stored>(count);
  file.read(path, first, values);
  return std::get<std::vector<Stored>>(std::move(values));
}

template <class Row, class Field>
void read_column(const Hdf5File& file, const Column<Row, Field>& column, std::size_t first,
                 std::vector<Row>& rows) {
  const std::string path = path_of(column);
  // A later release may add a nullable column without a new format version.
  if (Storage<Field>::is_nullable && !file.length(path)) return;
  auto values = read_values<typename Storage<Field>::Type>(file, path, first, rows.size());
  std::vector<std::uint8_t> valid;
  if (Storage<Field>::is_nullable)
    valid = read_values<std::uint8_t>(file, path + "_valid", first, rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    if (!Storage<Field>::is_nullable || valid[i] != 0) rows[i].*column.field = std::move(values[i]);
}

}  // namespace table_detail

template <class Row>
inline constexpr bool may_be_absent = requires {
  Row::may_be_absent;
};

template <class Row>
void append_rows(Hdf5File& file, const std::vector<Row>& rows) {
  std::apply(
      [&](const auto&... columns) {
        (table_detail::append_column(file, columns, std::span<const Row>(rows)), ...);
      },
      Row::columns());
}

/// Gives `visit` the table's rows in order, a block at a time.
template <class Row, class Visit>
void scan_rows(const Hdf5File& file, Visit&& visit) {
  constexpr std::size_t rows_per_block = 1 << 16;
  const auto columns = Row::columns();
  const auto total = file.length(table_detail::path_of(std::get<0>(columns)));
  if (!total && may_be_absent<Row>) return;
  if (!total) file.refuse_as_damaged("it has no table /" + std::string(Row::table));
  const auto check_length = [&](const std::string& path) {
    if (file.length(path).value_or(*total) != *total)
      file.refuse_as_damaged(path + " is not as long as the other columns");
  };
  std::apply([&](const auto&... each) { (check_length(table_detail::path_of(each)), ...); },
             columns);
  for (std::size_t first = 0; first < *total; first += rows_per_block) {
    std::vector<Row> rows(std::min(rows_per_block, *total - first));
    std::apply(
        [&](const auto&... each) { (table_detail::read_column(file, each, first, rows), ...); },
        columns);
    visit(rows);
  }
}

}  // namespace crosstalk
