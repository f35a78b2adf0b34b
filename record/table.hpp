#pragma once

#include <span>
#include <string_view>
#include <tuple>

#include <optional>
#include "record/block.hpp"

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

/// Gives a function that calls its argument with each column in turn. A tuple of so many would add
/// seconds to the compilation of every file that includes a row.
template <class... Columns>
constexpr auto column_list(Columns... columns) {
  return [=](const auto& visit) { (visit(columns), ...); };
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

/// Adds a field's empty column, and after it the mask of one that can be null.
template <class Row, class Field>
void add_column(Block& block, const Column<Row, Field>& column) {
  constexpr bool is_nullable = Storage<Field>::is_nullable;
  // A later release may add a nullable column without a new format version.
  const std::string name(column.name);
  block.columns.push_back(
      {name, std::string(column.units), std::vector<typename Storage<Field>::Type>(), is_nullable});
  if (is_nullable)
    block.columns.push_back({name + "_valid", "flag", std::vector<std::uint8_t>(), true});
}

template <class Row, class Field>
void put_column(Block::Column*& next, const Column<Row, Field>& column, std::span<const Row> rows,
                std::size_t first) {
  using Stored = typename Storage<Field>::Type;
  const auto field = column.field;
  Stored* const values = &std::get<std::vector<Stored>>(next++->values)[first];
  if constexpr (Storage<Field>::is_nullable) {
    std::uint8_t* const valid = &std::get<std::vector<std::uint8_t>>(next++->values)[first];
    for (std::size_t i = 0; i < rows.size(); ++i) {
      values[i] = (rows[i].*field).value_or(Stored{});
      valid[i] = (rows[i].*field).has_value();
    }
  } else {
    for (std::size_t i = 0; i < rows.size(); ++i) values[i] = rows[i].*field;
  }
}

template <class Row, class Field>
void take_column(Block::Column*& next, const Column<Row, Field>& column, std::span<Row> rows) {
  auto& values = std::get<std::vector<typename Storage<Field>::Type>>(next++->values);
  const auto* valid =
      Storage<Field>::is_nullable ? &std::get<std::vector<std::uint8_t>>(next++->values) : nullptr;
  for (std::size_t i = 0; i < rows.size(); ++i)
    if (valid == nullptr || (*valid)[i] != 0) rows[i].*column.field = std::move(values[i]);
}

template <class Row>
concept may_be_absent = requires {
  Row::may_be_absent;
};

}  // namespace table_detail

/// Replaces the rows of a block of this table.
template <class Row>
void put_rows(Block& block, std::span<const Row> rows) {
  constexpr std::size_t cached_rows = 512;
  block.resize(rows.size());
  for (std::size_t first = 0; first < rows.size(); first += cached_rows) {
    const auto some = rows.subspan(first, std::min(cached_rows, rows.size() - first));
    Block::Column* next = block.columns.data();
    Row::columns()([&](const auto& each) { table_detail::put_column(next, each, some, first); });
  }
}

/// With no rows, it names the table and its columns.
template <class Row>
Block block_of(std::span<const Row> rows = {}) {
  Block block{std::string(Row::table), table_detail::may_be_absent<Row>};
  Row::columns()([&](const auto& each) { table_detail::add_column(block, each); });
  put_rows(block, rows);
  return block;
}

/// Moves the block's rows to the end of `rows`.
template <class Row>
void take_rows(Block& block, std::vector<Row>& rows) {
  rows.resize(rows.size() + block.rows);
  const std::span<Row> added = std::span(rows).last(block.rows);
  Block::Column* next = block.columns.data();
  Row::columns()([&](const auto& each) { table_detail::take_column(next, each, added); });
}

}  // namespace crosstalk
