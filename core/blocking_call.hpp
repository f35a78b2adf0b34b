#pragma once

#include <chrono>
#include <list>
#include <optional>
#include <string>

#include "core/units.hpp"

namespace crosstalk {

enum class CallInto { driver, files };

/// Marks a call into a driver or a file system for as long as it lives, so that a watchdog can name
/// one that never returns. Any thread may make one.
class BlockingCall {
 public:
  struct Open {
    CallInto into = CallInto::driver;
    std::string what;
    std::chrono::steady_clock::time_point began;
    Duration allowance{0};
  };

  /// `what` follows "is stuck in". A call that moves `bytes` is allowed the time of a slow disk
  /// too.
  BlockingCall(CallInto into, std::string what, Bytes bytes = 0);
  BlockingCall(const BlockingCall&) = delete;
  BlockingCall& operator=(const BlockingCall&) = delete;
  ~BlockingCall();

  /// The latest to begin of those that have outlasted `limit`, which is the innermost.
  static std::optional<Open> overdue(Duration limit);

 private:
  std::list<Open>::iterator entry_;
};

}  // namespace crosstalk
