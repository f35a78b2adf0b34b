#include "bench/run/bandwidth_feed.hpp"

namespace crosstalk {

BandwidthFeed::BandwidthFeed(const Communicator& world, Progress* progress, int jobs)
    : comm_(world.comm()), progress_(progress), jobs_to_hear_(progress != nullptr ? jobs : 0) {
  listen();
}

void BandwidthFeed::speak_for(int job, Bytes size, const SampleLog& log) {
  outgoing_.job = job;
  size_ = size;
  log_ = &log;
}

void BandwidthFeed::tend(Time time) {
  constexpr Duration interval = std::chrono::milliseconds(250);
  if (time < next_due_) return;
  next_due_ = time + interval;
  if (log_ != nullptr && log_->completed() > reported_.iterations && has_ended(sending_)) {
    const Totals totals{log_->completed(),
                        log_->last_end().time_since_epoch() - log_->total_compute()};
    if (reported_.iterations > 0)
      send({totals.iterations - reported_.iterations, totals.transfer - reported_.transfer}, false);
    reported_ = totals;
  }
  while (jobs_to_hear_ > 0 && has_ended(receiving_)) take_report();
}

void BandwidthFeed::finish(std::int64_t first_iteration, std::int64_t end_iteration) {
  if (log_ != nullptr) {
    Totals counted;
    for (auto i = first_iteration; i < end_iteration; ++i, ++counted.iterations)
      counted.transfer += log_->end_of(i) - log_->start_of(i) - log_->compute_of(i);
    sleep_until_ended(sending_);
    send(counted, true);
  }
  while (jobs_to_hear_ > 0) {
    sleep_until_ended(receiving_);
    take_report();
  }
  sleep_until_ended(sending_);
}

void BandwidthFeed::send(Totals span, bool is_last) {
  const double bytes = static_cast<double>(size_) * static_cast<double>(span.iterations);
  outgoing_.bytes_per_second = span.iterations > 0 ? bytes / seconds(span.transfer) : 0;
  outgoing_.is_last = is_last;
  MPI_Isend(&outgoing_, sizeof outgoing_, MPI_BYTE, 0, 0, comm_, &sending_);
}

void BandwidthFeed::listen() {
  if (jobs_to_hear_ > 0)
    MPI_Irecv(&incoming_, sizeof incoming_, MPI_BYTE, MPI_ANY_SOURCE, 0, comm_, &receiving_);
}

void BandwidthFeed::take_report() {
  progress_->set_bandwidth(incoming_.job, incoming_.bytes_per_second);
  if (incoming_.is_last) --jobs_to_hear_;
  listen();
}

}  // namespace crosstalk
