#pragma once

#include <functional>

#include "bench/bootstrap/same_arguments.hpp"
#include "bench/counters/switch_request.hpp"
#include "core/error.hpp"
#include "watch/watch_session.hpp"

namespace crosstalk {

/// The texts are as the user gave them, or empty.
struct WatchRequest {
  WatchFiles files;
  std::string length;
  std::string interval;
  std::string persist;
  std::string nics;
  std::string control_nic;
  SwitchRequest switches;
  std::string command;
  LaunchArguments arguments;
};

/// Runs this process as one rank of a watch, until its time is up or a signal comes. Rank 0 then
/// calls `conclude`, which gives the launch's status.
ExitStatus run_watch(const WatchRequest& request, const std::function<ExitStatus()>& conclude);

}  // namespace crosstalk
