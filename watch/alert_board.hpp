#pragma once

#include <map>

#include "core/finding.hpp"

namespace crosstalk {

/// The spans in which a signal must show before it is an alert.
inline constexpr int persistent_spans = 3;

/// What one span shows of one part, which is the finding's first subject.
struct Sign {
  Finding finding;
  int spans_to_raise = persistent_spans;
  int spans_to_forget = 1;  ///< without it, before it is raised; after, at least `persistent_spans`
};

struct AlertChange {
  Finding finding;
  bool is_cleared = false;
};

/// Raises an alert once for a sign that persists, and clears it once the sign has stayed away.
class AlertBoard {
 public:
  /// Takes all of a span's signs.
  std::vector<AlertChange> update(std::vector<Sign> signs);
  [[nodiscard]] std::vector<Finding> raised() const;

 private:
  struct Entry {
    Sign sign;  ///< the latest
    int spans_seen = 0;
    int spans_away = 0;
    bool is_raised = false;
  };

  std::map<std::pair<FindingCode, Subject>, Entry> entries_;
};

}  // namespace crosstalk
