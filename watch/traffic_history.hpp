#pragma once

#include <deque>
#include <optional>

namespace crosstalk {

/// What is usual for one job's traffic. Training stops sending to compute and to save checkpoints,
/// so a lull counts only when it outlasts those that the job has come back from.
class TrafficHistory {
 public:
  enum class State { usual, dropped, stopped };

  /// Takes a span's rate for each NIC. A job that usually sends under `least_bps` is not judged.
  State take(double bps, double least_bps);
  [[nodiscard]] double usual_bps() const;

 private:
  struct Span {
    double bps = 0;
    int lull_before = 0;  ///< in spans
  };

  void remember(Span span);

  std::deque<Span> spans_;  ///< without the lulls
  int lull_ = 0;
  int silence_ = 0;
};

}  // namespace crosstalk
