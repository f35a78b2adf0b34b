#pragma once

#include <ctime>

#include "watch/watcher.hpp"

namespace crosstalk {

/// A span's line of each job's bandwidth, and a line for each change of an alert.
std::string span_lines(const Watcher& watcher, const std::vector<AlertChange>& changes,
                       std::time_t time);

std::string watch_prometheus(const Watcher& watcher, std::time_t time, bool is_running,
                             bool is_emulated);

}  // namespace crosstalk
