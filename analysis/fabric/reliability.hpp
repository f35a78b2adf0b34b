#pragma once

#include <cstdint>
#include <string_view>

// Parts are taken to fail independently, and at a steady rate.
namespace crosstalk {

/// "5y" or "40000h", in seconds. A year is 365 days.
double parse_lifetime(std::string_view text);

inline double seconds_to_first_failure(std::int64_t links, double mtbf_seconds) {
  return mtbf_seconds / static_cast<double>(links);
}

/// The chance of `needed` good hosts among them and `spares` more, when each is bad with
/// probability `bad_share`.
double chance_of_enough(int needed, int spares, double bad_share);

/// The fewest spares for which that chance reaches `confidence`.
int spares_for(int needed, double bad_share, double confidence);

}  // namespace crosstalk
