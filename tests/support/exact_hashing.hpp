#pragma once

#include <string>

namespace crosstalk {

/// A job's mean time on the wire under ECMP, by the model and by following each flow of each draw.
struct HashingCheck {
  double modelled_s = 0;
  double exact_s = 0;
};

/// `job` is as `--job` takes it, and sends all its traffic at once. The draws are not the model's.
HashingCheck check_hashing(const std::string& fabric, const std::string& job, int draws);

}  // namespace crosstalk
