#include "bench/watching/reading_queue.hpp"

#include <atomic>
#include <deque>
#include <mutex>

namespace crosstalk {

struct ReadingQueue::Shared {
  CounterSets sets;
  std::mutex mutex;
  std::deque<Readings> waiting;
  std::atomic<bool> is_stopped = false;

  void read_all(int first_row, Time origin) {
    constexpr std::size_t most_rounds = 120;
    for (const auto& set : sets) {
      const Time began = now();
      CounterSet::Values values = set->read();
      const Duration time = began + (now() - began) / 2 - origin;
      const std::scoped_lock lock(mutex);
      if (waiting.size() == most_rounds * sets.size()) waiting.pop_front();
      waiting.push_back({first_row, time.count(), std::move(values)});
      first_row += static_cast<int>(set->rows().size());
    }
  }
};

ReadingQueue::ReadingQueue(CounterSets sets, int first_row, Duration interval, Time origin)
    : shared_(std::make_shared<Shared>()) {
  shared_->sets = std::move(sets);
  if (shared_->sets.empty()) return;
  // It is never joined, since it may never return.
  std::thread([shared = shared_, first_row, interval, origin] {
    unbind_thread();
    for (Time due = now(); !shared->is_stopped; std::this_thread::sleep_until(due)) {
      shared->read_all(first_row, origin);
      due = std::max(due + interval, now());
    }
  }).detach();
}

ReadingQueue::~ReadingQueue() { shared_->is_stopped = true; }

std::vector<Readings> ReadingQueue::take() {
  const std::scoped_lock lock(shared_->mutex);
  std::vector<Readings> taken(std::move_iterator(shared_->waiting.begin()),
                              std::move_iterator(shared_->waiting.end()));
  shared_->waiting.clear();
  return taken;
}

}  // namespace crosstalk
