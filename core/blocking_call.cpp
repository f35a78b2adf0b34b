#include "core/blocking_call.hpp"

#include <cerrno>
#include <mutex>
#include <ranges>

namespace crosstalk {
namespace {

struct OpenCalls {
  std::mutex mutex;
  std::list<BlockingCall::Open> calls;
};

/// Never destroyed, since an abandoned thread may be in a call as the process ends.
OpenCalls& open_calls() {
  static auto* const all = new OpenCalls;
  return *all;
}

}  // namespace

BlockingCall::BlockingCall(CallInto into, std::string what, Bytes bytes) {
  constexpr double slowest_bytes_per_second = 10e6;
  auto& [mutex, calls] = open_calls();
  const std::scoped_lock lock(mutex);
  entry_ = calls.insert(
      calls.end(),
      {into, std::move(what), std::chrono::steady_clock::now(),
       scaled(std::chrono::seconds(1), static_cast<double>(bytes) / slowest_bytes_per_second)});
}

BlockingCall::~BlockingCall() {
  const int error = errno;
  auto& [mutex, calls] = open_calls();
  const std::scoped_lock lock(mutex);
  calls.erase(entry_);
  errno = error;
}

std::optional<BlockingCall::Open> BlockingCall::overdue(Duration limit) {
  auto& [mutex, calls] = open_calls();
  const std::scoped_lock lock(mutex);
  for (const Open& call : std::views::reverse(calls))
    if (std::chrono::steady_clock::now() - call.began - call.allowance > limit) return call;
  return std::nullopt;
}

}  // namespace crosstalk
