#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "patterns/schedule.hpp"

namespace crosstalk {

/// The host and the rail of each of a job's positions.
class RailMap {
 public:
  struct Spot {
    int host = 0;
    int rail = 0;
  };

  explicit RailMap(std::vector<Spot> spots);

  /// The job's positions on the host of `position`, rising.
  [[nodiscard]] const std::vector<int>& host_mates(int position) const {
    return by_host_.at(spots_[position].host);
  }
  /// Who sends on `rail` for `source`: itself where it is on that rail, or else a rank of its
  /// host. Nothing where the job has none there.
  [[nodiscard]] std::optional<int> sender_on(int rail, int source) const;
  /// Who hands a message from `source` to `destination`. The job must have that rank.
  [[nodiscard]] int last_sender(int source, int destination) const;

 private:
  std::vector<Spot> spots_;
  std::map<int, std::vector<int>> by_host_;
};

/// The schedule of `position` when no message may change rails in the fabric. One that would goes
/// first to the rank of its own host that is on the destination's rail, which passes it on chunk
/// by chunk. `direct` gives any position's schedule as the pattern has it.
Schedule route_by_rail(const RailMap& map, const std::function<Schedule(int)>& direct, int position,
                       bool has_few_copies = false);

}  // namespace crosstalk
