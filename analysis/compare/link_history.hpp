#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/render/text_table.hpp"
#include "record/header.hpp"

namespace crosstalk {

/// Several acceptances, link by link.
struct LinkHistory {
  /// In the last, against the first that tested it.
  enum class Change { new_fault, worse, fixed, better, same };
  struct Link {
    std::string name;
    std::string label;
    // By record:
    std::vector<std::optional<double>> rates_bps;
    std::vector<std::string> states;  ///< empty where it has no such link
    Change change = Change::same;
  };
  /// NICs whose firmware went through the same versions.
  struct Firmware {
    std::vector<std::string> versions;  ///< by record; empty where it is not known
    std::vector<std::string> nics;
  };

  std::vector<Link> links;  ///< those that changed come first
  std::vector<Firmware> firmware;

  [[nodiscard]] std::string sentence() const;
  /// Of the links that are or were not healthy, or whose rate changed.
  [[nodiscard]] TextTable table(const std::vector<std::string>& record_names) const;
};

std::string name_of(LinkHistory::Change change);

/// Nothing unless all are acceptances.
std::optional<LinkHistory> link_history(const std::vector<const RecordHeader*>& records);

}  // namespace crosstalk
