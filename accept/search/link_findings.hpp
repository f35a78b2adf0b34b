#pragma once

#include "accept/search/pool_runner.hpp"

namespace crosstalk {

/// Says what is wrong with the links of a fault: slow, lossy, intermittent, or too small an MTU.
/// For that last it sends pings. `usual_share` is what comparable links reached.
Finding link_finding(const StageInput& input, const FoundPaths& named, const PoolRunner& runner,
                     const Localiser::Fault& fault, double usual_share);

}  // namespace crosstalk
