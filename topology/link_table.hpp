#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "topology/fabric.hpp"

namespace crosstalk {

/// Numbers links by their names: the fabric file's first, as it numbers them, and then those that
/// only probes or a record speak of.
class LinkTable {
 public:
  /// `blueprint` may be null, and must otherwise outlive this.
  explicit LinkTable(const Fabric* blueprint);

  /// Adds it if it is new.
  int link(const std::string& name);
  [[nodiscard]] bool has(const std::string& name) const { return numbers_.contains(name); }
  [[nodiscard]] int size() const { return static_cast<int>(names_.size()); }
  [[nodiscard]] const std::string& name(int link) const { return names_[link]; }
  [[nodiscard]] bool is_planned(int link) const;
  [[nodiscard]] std::optional<Rate> rate(int link) const;

  /// A line for each link, as in "leaf0-spine1 up".
  [[nodiscard]] std::string text_of(const Path& path) const;
  Path parse(std::string_view text);

 private:
  const Fabric* blueprint_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, int> numbers_;
};

}  // namespace crosstalk
