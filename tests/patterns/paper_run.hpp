#pragma once

#include <deque>
#include <functional>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include "patterns/pattern.hpp"

namespace crosstalk {

/// Runs all ranks' schedules in a random order that their dependencies allow. A buffer has a
/// 64-bit cell for each byte, so that no wrong sum can pass by chance.
class PaperRun {
 public:
  enum class Sends { land_at_once, wait_for_receive };

  static std::uint64_t initial(int rank, Bytes offset) { return Seed(rank).with(offset).bits(); }

  /// Without `moves_data`, sizes may be far beyond memory.
  PaperRun(const Pattern& pattern, const Workload& work, Sends sends, bool moves_data)
      : PaperRun([&](int rank) { return pattern.schedule(work, rank); }, work, sends, moves_data) {}

  PaperRun(const std::function<Schedule(int)>& schedule_of, const Workload& work, Sends sends,
           bool moves_data);

  /// Not zero after a deadlock.
  [[nodiscard]] std::size_t unfinished_steps() const { return unfinished_; }
  [[nodiscard]] const std::vector<std::uint64_t>& cells(int rank) const {
    return ranks_[rank].cells;
  }
  [[nodiscard]] const Schedule& schedule(int rank) const { return ranks_[rank].schedule; }
  /// When the last step ends, if messages take no time.
  [[nodiscard]] Duration length() const { return length_; }
  /// By source and destination. Pairs with signals alone have 0.
  [[nodiscard]] const std::map<std::pair<int, int>, Bytes>& moved() const { return moved_; }

 private:
  struct Place {
    int rank;
    StepId step;
  };
  struct Rank {
    Schedule schedule;
    std::vector<std::uint64_t> cells;
    std::vector<std::size_t> waits;
    std::vector<Duration> starts;
    std::vector<Steps> after_end;
    std::vector<Steps> after_begin;
  };
  struct Wire {
    std::deque<Place> sends;
    std::deque<Place> receives;
  };

  [[nodiscard]] const Step& at(Place place) const { return schedule(place.rank).steps[place.step]; }
  void link_steps(int rank);
  Duration& start_of(Place place) { return ranks_[place.rank].starts[place.step]; }
  void release(int rank, const Steps& steps, Duration time);
  void end(Place place);
  void deliver(Place send);
  void begin(Place place);
  void match(Wire& wire);

  Sends sends_;
  bool moves_data_;
  std::mt19937_64 random_;
  std::vector<Rank> ranks_;
  std::vector<Place> ready_;
  std::map<std::pair<int, int>, Wire> wires_;
  std::map<std::pair<int, int>, Bytes> moved_;
  std::size_t unfinished_ = 0;
  Duration length_{0};
};

}  // namespace crosstalk
