#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "bench/memory/buffer.hpp"
#include "bench/time.hpp"

namespace crosstalk {

/// One rank's iteration times in one phase, in memory that is set aside beforehand.
///
/// When it is full it forgets warm-up iterations. Once there are none left to forget, it only
/// counts, and the record says how many it left out.
class SampleLog {
 public:
  explicit SampleLog(std::int64_t capacity)
      : memory_(capacity * sizeof(Sample)),
        samples_(reinterpret_cast<Sample*>(memory_.bytes().data())),
        capacity_(capacity) {}

  static Bytes size_for(std::int64_t samples) { return samples * sizeof(Sample); }

  /// Maps the pages for this many samples now, rather than during timed iterations.
  void prepare(std::int64_t samples);
  void begin(Time start) { began_ = oldest_start_ = last_end_ = start; }

  void add(Time end, Duration compute) {
    ++completed_;
    last_end_ = end;
    total_compute_ += compute;
    if (kept_end_ - oldest_ == capacity_) {
      if (oldest_ >= keep_from_) return;
      oldest_start_ = samples_[slot_].end;
      ++oldest_;
    }
    samples_[slot_] = {end, compute};
    ++kept_end_;
    if (++slot_ == capacity_) slot_ = 0;
  }

  /// From now on, forgets no iteration that starts at or after `time`.
  void keep_from(Time time) { keep_from_ = first_starting_from(time); }

  /// The first iteration that starts at or after `time`. Where that is no longer known, the first
  /// that is kept, or the one after the last.
  [[nodiscard]] std::int64_t first_starting_from(Time time) const;

  void add_sending(Duration time) { sending_ += time; }
  /// Of the time since it began.
  [[nodiscard]] double sending_share() const {
    return last_end_ > began_ ? seconds(sending_) / seconds(last_end_ - began_) : 0;
  }

  [[nodiscard]] std::int64_t completed() const { return completed_; }
  [[nodiscard]] Time last_end() const { return last_end_; }
  [[nodiscard]] Duration total_compute() const { return total_compute_; }
  [[nodiscard]] Duration mean_transfer() const {
    return (last_end_ - began_ - total_compute_) / std::max<std::int64_t>(completed_, 1);
  }

  // The kept iterations are those from `oldest` up to `kept_end`.
  [[nodiscard]] std::int64_t oldest() const { return oldest_; }
  [[nodiscard]] std::int64_t kept_end() const { return kept_end_; }
  [[nodiscard]] Time start_of(std::int64_t iteration) const {
    return iteration == oldest_ ? oldest_start_ : end_of(iteration - 1);
  }
  [[nodiscard]] Time end_of(std::int64_t iteration) const { return at(iteration).end; }
  [[nodiscard]] Duration compute_of(std::int64_t iteration) const { return at(iteration).compute; }

 private:
  struct Sample {
    Time end;
    Duration compute;
  };

  [[nodiscard]] const Sample& at(std::int64_t iteration) const {
    return samples_[iteration % capacity_];
  }

  Buffer memory_;
  Sample* samples_;
  std::int64_t capacity_;
  std::int64_t slot_ = 0;
  std::int64_t completed_ = 0;
  std::int64_t oldest_ = 0;
  std::int64_t kept_end_ = 0;
  std::int64_t keep_from_ = std::numeric_limits<std::int64_t>::max();
  Time oldest_start_;
  Time last_end_;
  Duration total_compute_{0};
  Time began_;
  Duration sending_{0};
};

}  // namespace crosstalk
