#include "analysis/compare/link_history.hpp"

#include <array>
#include <set>

#include "analysis/reports/verdict/recorded_verdict.hpp"
#include "analysis/stats/recorded_fabric.hpp"
#include "core/checkup.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using Change = LinkHistory::Change;

/// A record with no table of parts still has its fabric, its links' shares and its findings.
std::vector<TestedPart> parts_in(const RecordHeader& header, const Verdict& verdict) {
  const auto fabric = verdict.parts.empty() ? recorded_fabric(header) : std::nullopt;
  if (!fabric) return verdict.parts;
  std::vector<TestedPart> parts;
  for (int link = 0; link < std::ssize(fabric->links); ++link) {
    TestedPart& part = parts.emplace_back(
        TestedPart{.kind = TestedPart::Kind::link, .name = fabric->link_name(link)});
    const auto share = verdict.link_shares.find(part.name);
    if (share == verdict.link_shares.end()) continue;
    part.state = TestedPart::State::healthy;
    if (const auto rate = fabric->known_rate(link))
      part.rate_bps = share->second * rate->bits_per_second;
  }
  std::vector<Finding> findings = verdict.findings;
  for (Finding& finding : findings)
    for (Subject& subject : finding.subjects) subject.kind = Subject::Kind::link;
  mark_faulty_parts(parts, findings);
  return parts;
}

/// A link that went untested has not been fixed.
Change change_of(const LinkHistory::Link& link) {
  constexpr double margin = 0.1;
  const auto is_faulty = [](const std::string& state) {
    return state == name_of(TestedPart::State::faulty);
  };
  const auto was_tested = [&](const std::string& state) {
    return is_faulty(state) || state == name_of(TestedPart::State::healthy);
  };
  if (!was_tested(link.states.back())) return Change::same;
  const auto first = std::ranges::find_if(link.states, was_tested);
  const bool was_faulty = first + 1 != link.states.end() && is_faulty(*first);
  if (was_faulty != is_faulty(link.states.back()))
    return was_faulty ? Change::fixed : Change::new_fault;
  const auto before = link.rates_bps[first - link.states.begin()];
  const auto after = link.rates_bps.back();
  if (!before || !after) return Change::same;
  if (*after < (1 - margin) * *before) return Change::worse;
  return *after > (1 + margin) * *before ? Change::better : Change::same;
}

std::vector<LinkHistory::Firmware> firmware_changes(
    const std::vector<const RecordHeader*>& records) {
  std::map<std::string, std::vector<std::string>> versions;
  for (std::size_t record = 0; record < records.size(); ++record)
    for (const RankRow& rank : records[record]->ranks)
      if (rank.firmware)
        versions.try_emplace(rank.host + ' ' + rank.rdma_device.value_or(rank.nic), records.size())
            .first->second[record] = *rank.firmware;
  std::map<std::vector<std::string>, std::vector<std::string>> nics;
  for (const auto& [nic, own] : versions) {
    std::set known(own.begin(), own.end());
    known.erase("");
    if (known.size() > 1) nics[own].push_back(nic);
  }
  std::vector<LinkHistory::Firmware> changes;
  changes.reserve(nics.size());
  for (const auto& [own, names] : nics) changes.push_back({own, names});
  return changes;
}

}  // namespace

std::string name_of(Change change) {
  return std::array{"new-fault", "worse", "fixed", "better", "same"}.at(
      static_cast<std::size_t>(change));
}

std::optional<LinkHistory> link_history(const std::vector<const RecordHeader*>& records) {
  LinkHistory history{.firmware = firmware_changes(records)};
  std::map<std::string, std::size_t> places;
  for (std::size_t record = 0; record < records.size(); ++record) {
    const auto verdict = recorded_verdict(*records[record]);
    if (!verdict) return std::nullopt;
    for (const TestedPart& part : parts_in(*records[record], *verdict)) {
      if (part.kind != TestedPart::Kind::link) continue;
      const auto [place, is_new] = places.try_emplace(part.name, history.links.size());
      if (is_new)
        history.links.push_back({part.name, "", std::vector<std::optional<double>>(records.size()),
                                 std::vector<std::string>(records.size())});
      LinkHistory::Link& link = history.links[place->second];
      link.label = part.label();
      link.rates_bps[record] = part.rate_bps;
      link.states[record] = name_of(part.state);
    }
  }
  for (LinkHistory::Link& link : history.links) link.change = change_of(link);
  std::ranges::stable_sort(history.links, {}, &LinkHistory::Link::change);
  return history;
}

std::string LinkHistory::sentence() const {
  const auto count = [&](Change change) {
    return std::ranges::count(links, change, &Link::change);
  };
  const auto untested = std::ranges::count_if(links, [](const Link& link) {
    return link.states.back().empty() || link.states.back() == name_of(TestedPart::State::untested);
  });
  return fmt::format("Of {}: {}, {} worse, {} fixed, {} better{}.",
                     counted(std::ssize(links), "link"),
                     counted(count(Change::new_fault), "new fault"), count(Change::worse),
                     count(Change::fixed), count(Change::better),
                     untested > 0 ? fmt::format("; the last run left {} untested", untested) : "");
}

TextTable LinkHistory::table(const std::vector<std::string>& record_names) const {
  TextTable shown{{"Link", "Change"}, 2};
  shown.headings.insert(shown.headings.end(), record_names.begin(), record_names.end());
  const std::string faulty(name_of(TestedPart::State::faulty));
  for (const Link& link : links) {
    if (link.change == Change::same && std::ranges::count(link.states, faulty) == 0) continue;
    std::vector<std::string>& row =
        shown.rows.emplace_back(std::vector{link.label, name_of(link.change)});
    for (std::size_t record = 0; record < record_names.size(); ++record) {
      const auto& rate = link.rates_bps[record];
      row.push_back(!rate
                        ? link.states[record]
                        : format_rate({*rate}) + (link.states[record] == faulty ? ", faulty" : ""));
    }
  }
  for (const Firmware& change : firmware) {
    std::vector<std::string> versions = change.versions;
    std::ranges::replace(versions, std::string(), std::string("unknown"));
    shown.footnotes.push_back(
        fmt::format("The firmware of {}: {}.", some_of(change.nics), join(versions, ", then ")));
  }
  return shown;
}

}  // namespace crosstalk
