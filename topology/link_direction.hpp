#pragma once

#include <compare>
#include <string_view>
#include <vector>

namespace crosstalk {

/// One direction of a full-duplex link. Up is away from the hosts.
class LinkDirection {
 public:
  constexpr LinkDirection() = default;
  constexpr LinkDirection(int link, bool is_up) : index_(2 * link + (is_up ? 0 : 1)) {}
  static constexpr LinkDirection up(int link) { return {link, true}; }
  static constexpr LinkDirection down(int link) { return {link, false}; }
  static constexpr LinkDirection at_index(int index) { return {index / 2, index % 2 == 0}; }

  [[nodiscard]] constexpr int link() const { return index_ / 2; }
  [[nodiscard]] constexpr bool is_up() const { return index_ % 2 == 0; }
  [[nodiscard]] constexpr LinkDirection reversed() const { return {link(), !is_up()}; }
  /// Its place in a table that has two entries for each link.
  [[nodiscard]] constexpr int index() const { return index_; }
  [[nodiscard]] constexpr std::string_view up_or_down() const { return is_up() ? "up" : "down"; }

  auto operator<=>(const LinkDirection&) const = default;

 private:
  int index_ = 0;
};

/// From a flow's source to its destination.
using Path = std::vector<LinkDirection>;

}  // namespace crosstalk
