#include "analysis/stats/recorded_links.hpp"

#include <algorithm>

#include "analysis/stats/recorded_fabric.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

std::optional<int> RecordedLinks::find(const std::string& name) {
  if (!table_) {
    try {
      fabric_ = recorded_fabric(header_);
    } catch (const InputError&) {
      fabric_.reset();  // an old record's fabric file, in a format that this build cannot read
    }
    table_.emplace(fabric_ ? &*fabric_ : nullptr);
  }
  return table_->has(name) ? std::optional(table_->link(name)) : std::nullopt;
}

std::optional<Rate> RecordedLinks::rate(const std::string& name) {
  if (const auto link = find(name))
    if (const auto known = fabric_->known_rate(*link)) return known;
  const auto bits = to_real(header_.fact("link_rate_bps"));
  return bits ? std::optional(Rate{*bits}) : std::nullopt;
}

std::optional<std::pair<int, int>> RecordedLinks::uplink_place(const std::string& name) {
  const auto link = find(name);
  if (!link || !fabric_->cables_known) return std::nullopt;
  if (uplinks_.empty()) uplinks_ = fabric_->uplink_counts();
  const int node = fabric_->links[*link].lower;
  return std::pair(node, uplinks_[node]);
}

Subject RecordedLinks::subject(const std::string& name) {
  const auto link = find(name);
  if (!link || !fabric_->is_nic(fabric_->links[*link].lower)) return Subject::of_link(name);
  const int nic = fabric_->links[*link].lower;
  // The scheduler knows the host by its launched name, which the fabric file may spell otherwise.
  const auto rank = std::ranges::find_if(header_.ranks,
                                         [&](const RankRow& row) { return row.fabric_nic == nic; });
  return Subject::of_link(name, rank != header_.ranks.end()
                                    ? rank->host
                                    : fabric_->hosts[fabric_->nics[nic].host].name);
}

}  // namespace crosstalk
