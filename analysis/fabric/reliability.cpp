#include "analysis/fabric/reliability.hpp"

#include <algorithm>
#include <array>
#include <boost/math/distributions/binomial.hpp>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

double parse_lifetime(std::string_view text) {
  struct Unit {
    std::string_view name;
    double hours;
  };
  constexpr auto units = std::to_array<Unit>({{"hours", 1}, {"days", 24}, {"years", 365 * 24}});
  const auto end = std::min(text.find_first_not_of("0123456789.e+ "), text.size());
  const auto number = to_real(text.substr(0, end));
  const std::string given = lower(trim(text.substr(end)));
  for (const Unit& unit : units)
    if (number && *number > 0 && *number < 1e12 && !given.empty() && unit.name.starts_with(given))
      return *number * unit.hours * 3600;
  throw InputError("'{}' is not a time such as 5y, 900d or 40000h", text);
}

double chance_of_enough(int needed, int spares, double bad_share) {
  return cdf(boost::math::binomial(needed + spares, bad_share), spares);
}

int spares_for(int needed, double bad_share, double confidence) {
  if (bad_share > 0.9) throw InputError("no number of spares helps when over 90% of hosts are bad");
  if (confidence <= 0 || confidence >= 1)
    throw InputError("the confidence must be above 0% and below 100%");
  int enough = 1;
  while (chance_of_enough(needed, enough, bad_share) < confidence) enough *= 2;
  int too_few = -1;
  while (enough - too_few > 1) {
    const int middle = too_few + (enough - too_few) / 2;
    (chance_of_enough(needed, middle, bad_share) < confidence ? too_few : enough) = middle;
  }
  return enough;
}

}  // namespace crosstalk
