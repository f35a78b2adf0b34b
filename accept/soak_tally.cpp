#include "accept/soak_tally.hpp"

#include "core/error.hpp"

namespace crosstalk {

void SoakTally::add(const Verdict& pass) {
  ++passes_;
  rounds_ += pass.rounds;
  std::map<Key, int> alike;
  for (const Finding& finding : pass.findings) {
    Key key{finding.severity, finding.code, finding.subjects, 0};
    const int earlier = alike[key]++;
    std::get<int>(key) = earlier;
    ++entries_.try_emplace(key, Entry{finding}).first->second.passes;
  }
}

Verdict SoakTally::with(Verdict latest) const {
  SoakTally all = *this;
  all.add(latest);
  latest.rounds = all.rounds_;
  latest.findings.clear();
  for (const auto& [key, entry] : all.entries_) {
    Finding& finding = latest.findings.emplace_back(entry.first);
    if (finding.severity == Severity::info) continue;
    finding.summary += fmt::format(" Found in {} of {} passes.", entry.passes, all.passes_);
    finding.evidence.insert({{"passes_failed", entry.passes}, {"passes", all.passes_}});
  }
  mark_faulty_parts(latest.parts, latest.findings);
  return latest;
}

}  // namespace crosstalk
