#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <optional>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

// The one form in which ranks, which all run one build, send each other data. A trivially copyable
// value travels as its bytes, a row of the record by its columns, and any other type by its
// `serialize` member.
namespace crosstalk::wire_detail {

template <class Value>
inline constexpr bool is_cereals_own = false;
template <class Value>
inline constexpr bool is_cereals_own<std::optional<Value>> = true;
template <class Value>
inline constexpr bool is_cereals_own<cereal::BinaryData<Value>> = true;
template <class Value>
inline constexpr bool is_cereals_own<cereal::SizeTag<Value>> = true;
template <class Value>
inline constexpr bool is_cereals_own<cereal::NameValuePair<Value>> = true;
template <class Key, class Value>
inline constexpr bool is_cereals_own<cereal::MapItem<Key, Value>> = true;

template <class Value>
concept plain_bytes =
    std::is_class_v<Value> && std::is_trivially_copyable_v<Value> && !is_cereals_own<Value>;

template <class Row>
concept row_with_text = !std::is_trivially_copyable_v<Row> && requires {
  Row::columns();
};

}  // namespace crosstalk::wire_detail

namespace cereal {

template <class Archive, crosstalk::wire_detail::plain_bytes Value>
void serialize(Archive& archive, Value& value) {
  archive(binary_data(&value, sizeof value));
}

template <class Archive, crosstalk::wire_detail::row_with_text Row>
void serialize(Archive& archive, Row& row) {
  Row::columns()([&](const auto& column) { archive(row.*column.field); });
}

}  // namespace cereal

namespace crosstalk {

template <class Value>
std::string to_wire(const Value& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive(bytes);
  archive(value);
  return std::move(bytes).str();
}

/// The values that stand one after another in `bytes`. Throws where the last is cut short.
template <class Value>
std::vector<Value> all_from_wire(std::string bytes) {
  std::istringstream stream(std::move(bytes));
  cereal::BinaryInputArchive archive(stream);
  std::vector<Value> values;
  while (stream.peek() != std::istringstream::traits_type::eof()) {
    Value value{};
    archive(value);
    values.push_back(std::move(value));
  }
  return values;
}

template <class Value>
Value from_wire(std::string bytes) {
  return std::move(all_from_wire<Value>(std::move(bytes)).at(0));
}

/// Nothing until all of it has come.
template <class Value>
std::optional<Value> whole_from_wire(const std::string& bytes) {
  try {
    return bytes.empty() ? std::nullopt : std::optional(from_wire<Value>(bytes));
  } catch (const cereal::Exception&) {
    return std::nullopt;
  }
}

}  // namespace crosstalk
