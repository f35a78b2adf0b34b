#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "bench/host/machine.hpp"
#include "bench/time.hpp"

namespace crosstalk {

/// Calls `tick` on a thread of its own, off the rank's core where it may be. Each call gives the
/// time until the next.
class Ticker {
 public:
  Ticker(Duration first, std::function<Duration()> tick)
      : thread_([first, tick = std::move(tick)](const std::stop_token& stop) {
          unbind_thread();
          std::mutex mutex;
          std::condition_variable_any stopped;
          std::unique_lock lock(mutex);
          for (Time due = now() + first;; due = std::max(due + tick(), now()))
            if (stopped.wait_until(lock, stop, due, [&] { return stop.stop_requested(); })) return;
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace crosstalk
