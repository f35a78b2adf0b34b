#include "bench/host/deadline.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <thread>
#include <tuple>

namespace crosstalk {
namespace {

std::atomic<bool> is_a_call_abandoned = false;

void exit_at_once(int status, void* /*unused*/) {
  std::ignore = std::fflush(nullptr);
  ::_exit(status);
}

}  // namespace

CallTimeout::CallTimeout(std::string_view what, const Deadline& deadline)
    : RunError("{} did not end within {} ({} sets that limit)", what,
               format_seconds(seconds(deadline.limit)), deadline.setting) {}

void call_within(const Deadline& deadline, std::string_view what, std::function<void()> call) {
  std::packaged_task<void()> task(std::move(call));
  std::future<void> result = task.get_future();
  std::thread thread(std::move(task));
  if (result.wait_for(deadline.limit) != std::future_status::ready) {
    thread.detach();
    abandon_call(what, deadline);
  }
  thread.join();
  result.get();
}

void abandon_call(std::string_view what, const Deadline& deadline) {
  is_a_call_abandoned = true;
  ::on_exit(exit_at_once, nullptr);  // the last to be added is the first to run
  throw CallTimeout(what, deadline);
}

bool has_abandoned_call() { return is_a_call_abandoned; }

}  // namespace crosstalk
