#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "accept/stage.hpp"

namespace crosstalk {

/// One direction of one of a NIC's cables. A NIC that is no bond has only member 0.
struct CableEnd {
  int rank = 0;
  int member = 0;
  bool sends = false;

  auto operator<=>(const CableEnd&) const = default;
};

/// Loads each cable of each bond in both directions. Two hashes that it cannot know choose a
/// stream's cables, the bond's and the switch's, so it draws entropy until the members' counters
/// have shown a stream on each. Its streams go between neighbours, to keep off the uplinks.
class BondSearch {
 public:
  struct Stream {
    RankPair pair;
    int entropy_index = 0;
    // Where the counters tell:
    std::optional<CableEnd> from;
    std::optional<CableEnd> to;
    Reading<Rate> reading;
    double line_rate_bps = 1;
    bool was_alone = false;

    [[nodiscard]] double share() const {
      return reading.value.value_or(Rate{}).bits_per_second / line_rate_bps;
    }
    [[nodiscard]] const std::optional<CableEnd>& far_from(CableEnd end) const {
      return end.sends ? to : from;
    }
  };

  /// `ranks` are fit to test, in the fabric's order. `bonds` has an entry for each of the launch's.
  BondSearch(const StageInput& input, const std::vector<int>& ranks,
             std::vector<std::vector<BondMember>> bonds, StageResult& result);

  /// False if the budget ran out.
  bool run();

  /// Those of a bond that should carry traffic.
  [[nodiscard]] std::vector<CableEnd> ends_of(int rank, bool sends) const;
  [[nodiscard]] std::vector<const Stream*> streams_through(CableEnd end) const;
  /// Whether a stream through it was up to the limit.
  [[nodiscard]] bool is_cleared(const std::optional<CableEnd>& end) const;
  /// Slow in every stream, while another member of its bond is not.
  [[nodiscard]] bool is_suspect(CableEnd end) const;
  /// Slow several times, and with the fabric quiet unless there were too many suspects for that.
  [[nodiscard]] bool is_confirmed(CableEnd end) const;
  /// Whether so many streams took other members that chance is ruled out.
  [[nodiscard]] bool is_avoided(CableEnd end) const;
  /// What the healthy majority of cables reaches.
  [[nodiscard]] double usual_share() const { return usual_share_; }

 private:
  using Side = std::pair<int, bool>;  ///< a rank, and whether it sends

  [[nodiscard]] int most_tries(int rank) const;
  [[nodiscard]] bool has_evidence(CableEnd end, int partner) const;
  [[nodiscard]] std::vector<int> wanted_partners(Side side) const;
  [[nodiscard]] std::vector<Stream> next_round() const;
  bool measure(std::vector<Stream> round);
  void note(const Stream& stream);
  bool retest_alone();

  const StageInput& input_;
  StageResult& result_;
  std::vector<std::vector<BondMember>> bonds_;  ///< as last read
  std::map<int, std::vector<int>> partners_;    ///< of each bond, the nearest first
  std::vector<Stream> streams_;
  std::map<CableEnd, std::vector<std::size_t>> through_;
  std::map<CableEnd, double> best_shares_;
  std::map<Side, std::map<int, int>> tries_;  ///< by partner
  double usual_share_ = 0;
  bool has_too_many_suspects_ = false;
};

/// The most that one flow can reach on a bond. Nothing for no bond, or one that states no rate.
std::optional<Rate> fastest_member(const std::vector<BondMember>& members);

}  // namespace crosstalk
