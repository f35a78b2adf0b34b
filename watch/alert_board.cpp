#include "watch/alert_board.hpp"

namespace crosstalk {

std::vector<AlertChange> AlertBoard::update(std::vector<Sign> signs) {
  std::vector<AlertChange> changes;
  for (auto& entry : entries_) ++entry.second.spans_away;
  for (Sign& sign : signs) {
    Entry& entry = entries_[{sign.finding.code, sign.finding.subjects.front()}];
    entry.sign = std::move(sign);
    entry.spans_away = 0;
    if (entry.is_raised || ++entry.spans_seen < entry.sign.spans_to_raise) continue;
    entry.is_raised = true;
    changes.push_back({entry.sign.finding});
  }
  std::erase_if(entries_, [&](const auto& keyed) {
    const Entry& entry = keyed.second;
    if (entry.spans_away <
        std::max(entry.sign.spans_to_forget, entry.is_raised ? persistent_spans : 0))
      return false;
    if (entry.is_raised) changes.push_back({entry.sign.finding, true});
    return true;
  });
  return changes;
}

std::vector<Finding> AlertBoard::raised() const {
  std::vector<Finding> findings;
  for (const auto& [key, entry] : entries_)
    if (entry.is_raised) findings.push_back(entry.sign.finding);
  return findings;
}

}  // namespace crosstalk
