#pragma once

#include <string>
#include <string_view>
#include <type_traits>

// Plain values in the texts that ranks exchange.
namespace crosstalk {

template <class Plain>
std::string packed(const Plain& value) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// The `index`th of the values that `text` begins with.
template <class Plain>
Plain unpacked(std::string_view text, std::size_t index = 0) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  Plain value{};
  text.copy(reinterpret_cast<char*>(&value), sizeof value, index * sizeof value);
  return value;
}

}  // namespace crosstalk
