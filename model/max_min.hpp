#pragma once

#include <map>
#include <set>

#include "model/link_sharing.hpp"

namespace crosstalk {

/// Divides the links among whichever turns are running. The jobs must outlive it.
class Sharing {
 public:
  struct Running {
    int job;
    int turn;

    auto operator<=>(const Running&) const = default;
  };

  explicit Sharing(const std::vector<Contender>& jobs);

  /// Those that can slow each other.
  [[nodiscard]] std::set<int> jobs_that_meet() const;
  [[nodiscard]] std::int64_t work_done() const { return work_done_; }

  /// Each one's pace in turns a second. They are in order, with one turn of a job at most.
  const std::vector<double>& paces(const std::vector<Running>& running);

 private:
  struct Claim {
    int job;  ///< or, once it is running, its place among those that are
    int turn;
    double seconds;
    double flow_seconds;

    auto operator<=>(const Claim&) const = default;
  };
  using Claims = std::vector<Claim>;

  [[nodiscard]] double load_of(const Claim& claim) const {
    return claim.seconds / jobs_[claim.job].turns[claim.turn].shortest_s;
  }
  [[nodiscard]] bool can_overload(const Claims& claims) const;
  /// `sign` is 1 for a turn that has begun, and -1 for one that has ended.
  void count_load(Running turn, int sign);
  std::vector<Claims> overloaded_links(const std::vector<Running>& running);
  std::vector<double> solve(const std::vector<Running>& running);

  const std::vector<Contender>& jobs_;
  std::vector<Claims> links_;  ///< those with the same claims are kept once
  /// A turn's part of a link, in whole units so that it can be taken off again exactly.
  struct Use {
    int link;
    int turn;
    std::int64_t load;
  };
  std::vector<std::vector<Use>> uses_;  ///< by job
  // Of the last turns that were solved for:
  std::vector<Running> loaded_;
  std::vector<std::int64_t> loads_;
  std::set<int> overloaded_;
  std::vector<int> places_;  ///< of each job among the running, or -1
  std::map<std::vector<Running>, std::vector<double>> solved_;
  std::int64_t work_done_ = 0;
};

}  // namespace crosstalk
