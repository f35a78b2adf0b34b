#include <algorithm>

#include "accept/search/bond_search.hpp"
#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

class BondTest {
 public:
  BondTest(const StageInput& input, std::vector<std::vector<BondMember>> bonds)
      : input_(input), context_(input.context), bonds_(std::move(bonds)) {}

  StageResult run() && {
    const std::vector<int> ranks = ranks_to_test();
    BondSearch search(input_, ranks, bonds_, result_);
    const bool is_complete = search.run();
    int members = 0;
    for (const int rank : ranks)
      for (const CableEnd end : search.ends_of(rank, true)) {
        ++members;
        judge(search, end, is_complete);
      }
    add_unless_widespread(result_.findings, faults_, members, "bond members are slow or idle");
    for (const auto& [why, names] : untested_)
      result_.leave_untested(fmt::format("{}, because {}", some_of(names), why));
    leave_out_faulty();
    describe_bonds(search, ranks);
    return std::move(result_);
  }

 private:
  [[nodiscard]] const std::string& interface_of(CableEnd end) const {
    return bonds_[end.rank][end.member].interface;
  }

  [[nodiscard]] std::string describe(CableEnd end) const {
    return context_.describe_port(end.rank) +
           (bonds_[end.rank].empty() ? "" : " member " + interface_of(end));
  }

  /// The fabric file's cable where that names the member's port, and otherwise "h3/ens1f1".
  [[nodiscard]] Subject subject_of(CableEnd end) const {
    if (bonds_[end.rank].empty()) return context_.cables[end.rank];
    const TraceEnd& at = context_.ends[end.rank];
    const Fabric* fabric = context_.blueprint();
    for (int link = 0; fabric != nullptr && link < std::ssize(fabric->ports); ++link)
      if (fabric->links[link].lower == at.nic && fabric->ports[link].lower == interface_of(end))
        return Subject::of_link(fabric->link_name(link), at.host);
    return Subject::of_nic(at.host + '/' + interface_of(end), at.host);
  }

  /// The hosts' checks have named the members that are down.
  std::vector<int> ranks_to_test() {
    const NicReach& reach = *input_.earlier.reach;
    std::set<int> reached;
    for (const RankPair& pair : reach.pairs) reached.insert(pair.source);
    std::vector<int> ranks;
    for (const int rank : reach.ranks) {
      const std::vector<BondMember>& members = bonds_[rank];
      const auto is_counted = [](const BondMember& one) { return one.bytes_in && one.bytes_out; };
      if (!reached.contains(rank)) continue;
      if (std::ranges::any_of(members, &BondMember::is_down)) {
        faulty_.insert(rank);
        untested_["a member of the bond is down"].push_back(context_.describe_port(rank));
      } else if (!std::ranges::all_of(members, is_counted)) {
        untested_["the driver counts no bytes for each member"].push_back(
            "each cable of " + context_.describe_port(rank));
      } else {
        ranks.push_back(rank);
        for (int member = 0; member < std::ssize(members); ++member)
          if (members[member].is_standby)
            untested_["the bond keeps it as a backup"].push_back(describe({rank, member}));
      }
    }
    return ranks;
  }

  /// A NIC that is slow on all its cables is left to the test of every link.
  void judge(const BondSearch& search, CableEnd out, bool is_complete) {
    const CableEnd in{out.rank, out.member, false};
    if (search.is_avoided(out) && search.is_avoided(in)) return add_idle(out);
    for (const CableEnd end : {out, in})
      if (search.is_confirmed(end) && add_slow(search, end)) return;
    if (!is_complete) return;
    for (const CableEnd end : {out, in})
      if (search.is_suspect(end) || search.streams_through(end).empty())
        untested_
            [search.is_avoided(end)
                 ? "no flow hashes to it; see the bond's xmit_hash_policy and the switch's hash"
                 : "no stream with a healthy peer could be held to it"]
                .push_back((end.sends ? "sending on " : "receiving on ") + describe(end));
  }

  void add_idle(CableEnd end) {
    faulty_.insert(end.rank);
    faults_.push_back(
        {codes::link_down,
         Severity::error,
         {subject_of(end)},
         fmt::format("{}: the link is up, but no flow crosses it in either direction.",
                     describe(end)),
         fmt::format(
             "Check LACP and the hash policy at both ends: `cat /proc/net/bonding/*` on {}.",
             context_.ends[end.rank].host)});
  }

  /// Whether every stream through it may have been slowed at its other end.
  static bool is_in_doubt(const BondSearch& search, CableEnd end) {
    return std::ranges::none_of(search.streams_through(end), [&](const auto* stream) {
      return !stream->far_from(end) || search.is_cleared(stream->far_from(end));
    });
  }

  /// False where another cable's fault explains it.
  bool add_slow(const BondSearch& search, CableEnd end) {
    const auto streams = search.streams_through(end);
    const BondSearch::Stream& best = *std::ranges::max(streams, {}, &BondSearch::Stream::share);
    std::vector<CableEnd> ends{end};
    if (is_in_doubt(search, end)) {
      const CableEnd other = *best.far_from(end);
      if (!is_in_doubt(search, other)) return false;
      ends.push_back(other);
    }
    if (named_.contains({end.rank, end.member})) return true;
    const double share = best.share() / search.usual_share();
    Finding finding{
        .code = codes::slow_link,
        .severity = Severity::error,
        .advice = fmt::format(
            "Check the cable, optics and negotiated speed: `ethtool {0}; ethtool -m {0}` on {1}.",
            interface_of(end), context_.ends[end.rank].host),
        .evidence = {{"share_of_usual", share},
                     {"slow_tests", static_cast<double>(streams.size())}}};
    std::vector<std::string> described;
    for (const CableEnd each : ends) {
      named_.insert({each.rank, each.member});
      faulty_.insert(each.rank);
      finding.subjects.push_back(subject_of(each));
      described.push_back(describe(each));
    }
    finding.summary = fmt::format(
        "{}{}: {}.", join(described, " or "), ends.size() > 1 ? ", which no path tells apart" : "",
        best.reading.value
            ? fmt::format("{}, {:.0f}% of comparable cables ({})", format_rate(*best.reading.value),
                          100 * share, format_rate({search.usual_share() * best.line_rate_bps}))
            : "no stream gets through: " + best.reading.error);
    faults_.push_back(std::move(finding));
    return true;
  }

  void describe_bonds(const BondSearch& search, const std::vector<int>& ranks) {
    TestedBonds& tested = result_.bonds.emplace();
    for (int rank = 0; rank < std::ssize(bonds_); ++rank)
      if (const auto rate = fastest_member(bonds_[rank])) tested.cable_rates[rank] = *rate;
    for (const int rank : ranks) {
      const auto passed = std::ranges::count_if(search.ends_of(rank, true), [&](CableEnd out) {
        return search.is_cleared(out) && search.is_cleared(CableEnd{rank, out.member, false});
      });
      if (passed > 0 && passed == std::ssize(bonds_[rank]))
        tested.passed_members[rank] = static_cast<int>(passed);
    }
  }

  /// Half of their streams would be slow, and later stages would blame the paths.
  void leave_out_faulty() {
    if (faulty_.empty()) return;
    NicReach& reach = result_.reach.emplace(*input_.earlier.reach);
    std::erase_if(reach.ranks, [&](int rank) { return faulty_.contains(rank); });
    std::erase_if(reach.pairs, [&](RankPair pair) {
      return faulty_.contains(pair.source) || faulty_.contains(pair.destination);
    });
  }

  const StageInput& input_;
  const AcceptContext& context_;
  std::vector<std::vector<BondMember>> bonds_;
  std::vector<Finding> faults_;
  std::set<std::pair<int, int>> named_;  ///< ranks and their members
  std::set<int> faulty_;
  std::map<std::string, std::vector<std::string>> untested_;  ///< by the reason
  StageResult result_;
};

}  // namespace

/// Holds a stream to each cable of each bond, and finds those that are slow or carry nothing.
StageResult test_bonds(const StageInput& input) {
  auto bonds = input.prober.fabric().read_bonds();
  if (std::ranges::all_of(bonds, [](const auto& members) { return members.empty(); })) return {};
  return BondTest(input, std::move(bonds)).run();
}

}  // namespace crosstalk
