#include "analysis/import/time_unit.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr auto time_units =
    std::to_array<TimeUnit>({{"s", 1e9, "s sec secs seconds"},
                             {"ms", 1e6, "ms msec msecs millis millisec milliseconds"},
                             {"us", 1e3, "us µs μs usec µsec usecs micros microsec microseconds"},
                             {"ns", 1, "ns nsec nsecs nanos nanosec nanoseconds"}});

const TimeUnit* unit_spelt(std::string_view word) {
  for (const TimeUnit& unit : time_units)
    if (std::ranges::count(words(unit.spellings), word) > 0) return &unit;
  return nullptr;
}

/// In lower case with spaces between its words: "latencyUs/op" is "latency us per op".
std::string spaced_heading(std::string_view column) {
  std::string text;
  for (std::size_t i = 0; i < column.size(); ++i) {
    const auto at = [&](std::size_t index) { return static_cast<unsigned char>(column[index]); };
    // After one small letter, as in "mS", a capital begins no word.
    if (i > 1 && std::isupper(at(i)) != 0 && std::islower(at(i - 1)) != 0 &&
        std::isalpha(at(i - 2)) != 0)
      text += ' ';
    if (at(i) == '/')
      text += " per ";
    else
      text += at(i) < 0x80 && std::ispunct(at(i)) != 0 && at(i) != '\'' ? ' ' : column[i];
  }
  return lower(text);
}

const TimeUnit* unit_stated_by(std::string_view column) {
  // After these a unit is that of a rate, as in GB_s, or is only the end of one, as in micro_s.
  constexpr std::string_view spoilers =
      "per b kb mb gb kib mib gib bytes bits milli micro nano m u µ μ n";
  const std::string heading = spaced_heading(column);
  const auto all = words(heading);
  std::set<const TimeUnit*> stated;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const TimeUnit* unit = unit_spelt(all[i]);
    if (unit == nullptr) continue;
    if (i > 0 && std::ranges::count(words(spoilers), all[i - 1]) > 0) return nullptr;
    // Elsewhere it may be another word, as in us_east or job_s_time.
    if (i + 1 == all.size() || all[i + 1] == "per" || (i > 0 && all[i].size() > 1))
      stated.insert(unit);
  }
  return stated.size() == 1 ? *stated.begin() : nullptr;
}

}  // namespace

const TimeUnit& unit_of_column(std::string_view column, std::string_view given) {
  const TimeUnit* stated = unit_stated_by(column);
  if (given.empty() && stated == nullptr)
    throw InputError("{} states no unit of time; pass --unit s, ms, us or ns",
                     column.empty() ? "the table" : fmt::format("the column '{}'", column));
  if (given.empty()) return *stated;
  const TimeUnit* unit = unit_spelt(lower(trim(given)));
  if (unit == nullptr) unit = &find_named(time_units, "--unit", given);
  if (stated != nullptr && stated != unit)
    throw InputError("the column '{}' is in {}, not {}; leave out --unit, or rename the column",
                     column, stated->name, unit->name);
  return *unit;
}

}  // namespace crosstalk
