#pragma once

#include "lab/network.hpp"

namespace crosstalk {

/// The links that are down so long after the program's launch.
std::set<int> links_down_at(const std::vector<Outage>& outages, Duration time);

/// Takes links down and up at their times, counted from now. It returns after the last.
void play_outages(Network& network);

/// Never returns. Lets a host's ranks run for only `share` of every 10 ms.
void throttle_host(const Network& network, int host, double share);

/// Stops a host's ranks for good, `start` from now. Any that are launched later stop then.
void freeze_ranks(const Network& network, int host, Duration start);

}  // namespace crosstalk
