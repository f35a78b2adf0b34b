#pragma once

#include "bench/bootstrap/communicator.hpp"
#include "bench/engine/sample_log.hpp"
#include "bench/run/progress.hpp"

namespace crosstalk {

/// Carries each job's bandwidth, as its first rank sees it, to the progress lines on rank 0.
class BandwidthFeed {
 public:
  /// `progress` is null except on rank 0, which then listens to this many `jobs`.
  BandwidthFeed(const Communicator& world, Progress* progress, int jobs);

  /// Makes this rank the one that speaks for `job`.
  void speak_for(int job, Bytes size, const SampleLog& log);
  /// Sends and receives what is due, without waiting.
  void tend(Time time);
  /// Sends the bandwidth of the given iterations as the job's last word, and waits for every job's.
  void finish(std::int64_t first_iteration, std::int64_t end_iteration);

 private:
  struct Report {
    double bytes_per_second = 0;
    std::int32_t job = 0;
    bool is_last = false;
  };
  struct Totals {
    std::int64_t iterations = 0;
    Duration transfer{0};  ///< from an arbitrary origin
  };

  void send(Totals span, bool is_last);
  void listen();
  void take_report();

  MPI_Comm comm_;
  Progress* progress_;
  int jobs_to_hear_;
  const SampleLog* log_ = nullptr;
  Bytes size_ = 0;
  Totals reported_;
  Time next_due_;
  Report outgoing_;
  Report incoming_;
  MPI_Request sending_ = MPI_REQUEST_NULL;
  MPI_Request receiving_ = MPI_REQUEST_NULL;
};

}  // namespace crosstalk
