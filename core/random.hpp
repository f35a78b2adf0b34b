#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace crosstalk {

/// A tree of random draws, each named by its path from the root. A draw does not depend on the
/// draws before it or on the standard library, so every rank and every machine makes the same one.
class Seed {
 public:
  constexpr Seed() = default;
  constexpr explicit Seed(std::uint64_t value) : value_(value) {}

  /// SplitMix64's output at position `key` of the stream that this seed starts.
  [[nodiscard]] constexpr Seed with(std::uint64_t key) const {
    std::uint64_t mixed = value_ + (key + 1) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return Seed{mixed ^ (mixed >> 31)};
  }
  [[nodiscard]] constexpr Seed with(std::string_view key) const {
    Seed result = *this;
    for (const char letter : key) result = result.with(static_cast<unsigned char>(letter));
    return result;
  }

  [[nodiscard]] constexpr std::uint64_t bits() const { return value_; }
  [[nodiscard]] constexpr std::uint64_t below(std::uint64_t bound) const { return value_ % bound; }
  /// Uniform in [0, 1).
  [[nodiscard]] constexpr double fraction() const {
    return static_cast<double>(value_ >> 11) * 0x1p-53;
  }

 private:
  std::uint64_t value_ = 0;
};

template <class Item>
void shuffle(std::vector<Item>& items, Seed seed) {
  for (std::size_t left = items.size(); left > 1; --left)
    std::swap(items[left - 1], items[seed.with(left).below(left)]);
}

}  // namespace crosstalk
