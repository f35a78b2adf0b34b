#include "core/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct Unit {
  std::string_view name;
  double scale;
};

struct Quantity {
  double number;
  std::string_view unit;
};

Quantity split_quantity(std::string_view text, std::string_view what, std::string_view example) {
  text = trim(text);
  if (text.find(',') != std::string_view::npos)
    throw InputError(
        "the comma in '{}' is ambiguous; write decimals with a point, and no "
        "thousands separator",
        text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || !std::isfinite(number) || number < 0)
    throw InputError("'{}' is not a {}; write it like {}", text, what, example);
  return {number, trim(text.substr(end - text.data()))};
}

/// Takes a leading k, M, G, T or P off `unit`, and gives its power.
int take_prefix(std::string_view& unit) {
  if (unit.empty()) return 0;
  const auto place = std::string_view("kmgtp").find(lower(unit.substr(0, 1)));
  if (place == std::string_view::npos) return 0;
  unit.remove_prefix(1);
  return static_cast<int>(place) + 1;
}

/// The bytes in one `unit`, or nothing if it is no unit of size.
std::optional<double> bytes_in(std::string_view unit) {
  const int power = take_prefix(unit);
  const std::string rest = lower(unit);
  if (rest == "b" || rest == "byte" || rest == "bytes") return std::pow(1000.0, power);
  if (power > 0 && (rest.empty() || rest == "i" || rest == "ib")) return std::pow(1024.0, power);
  return std::nullopt;
}

bool is_in_bits(std::string_view unit) {
  if (unit.size() == 3 && unit.ends_with("ib") &&
      std::isupper(static_cast<unsigned char>(unit[0])) != 0)
    return true;
  take_prefix(unit);
  return unit == "b" || is_among(lower(unit), "bit bits");
}

std::string format_in(std::span<const Unit> rising_units, double value) {
  const Unit* chosen = rising_units.data();
  for (const Unit& unit : rising_units)
    if (std::abs(value) >= unit.scale * 0.9995) chosen = &unit;
  return fmt::format("{} {}", format_number(value / chosen->scale), chosen->name);
}

}  // namespace

void refuse_thousands_point(std::string_view number) {
  const auto point = number.rfind('.');
  if (point != std::string_view::npos && point > 0 && number.size() - point == 4 &&
      to_integer(number.substr(point + 1)))
    throw InputError("the point in '{}' is ambiguous; write it with no thousands separator",
                     number);
}

bool is_size_unit(std::string_view word) { return bytes_in(word).has_value(); }

Bytes parse_size(std::string_view text) {
  const auto [number, unit] = split_quantity(text, "size", "4MiB");
  refuse_thousands_point(trim(text));
  if (is_in_bits(unit))
    throw InputError("'{}' reads as bits, and a size is in bytes; write B, kB, MB or MiB", text);
  const std::optional<double> scale = unit.empty() ? 1 : bytes_in(unit);
  if (!scale)
    throw InputError("'{}' has no unit of size; use B, kB, MB, GB, KiB, MiB or GiB", text);
  const double bytes = number * *scale;
  if (bytes > static_cast<double>(largest_size))
    throw InputError("'{}' is above the largest size, {}", text, format_size(largest_size));
  if (*scale == 1 && bytes != std::floor(bytes))
    throw InputError("'{}' is not a whole number of bytes", text);
  return static_cast<Bytes>(std::llround(bytes));
}

Duration parse_duration(std::string_view text) {
  static constexpr auto units = std::to_array<Unit>({{"ns", 1},
                                                     {"us", 1e3},
                                                     {"µs", 1e3},
                                                     {"μs", 1e3},
                                                     {"ms", 1e6},
                                                     {"s", 1e9},
                                                     {"sec", 1e9},
                                                     {"m", 60e9},
                                                     {"min", 60e9},
                                                     {"h", 3600e9},
                                                     {"d", 86400e9}});
  constexpr double year_ns = 365 * 86400e9;
  const auto [number, unit] = split_quantity(text, "time", "100ms");
  if (number == 0 && unit.empty()) return Duration{0};
  // "4M" is a size that strayed, far more often than four minutes.
  const auto* found =
      unit == "M" ? units.end() : std::ranges::find(units, lower(unit), &Unit::name);
  if (found == units.end())
    throw InputError("'{}' has no unit of time; use ns, us, ms, s, min, h or d", text);
  if (number * found->scale > year_ns) throw InputError("'{}' is longer than a year", text);
  return Duration{std::llround(number * found->scale)};
}

Rate parse_rate(std::string_view text) {
  auto [number, unit] = split_quantity(text, "rate", "200Gbps");
  const double scale = std::pow(1000.0, take_prefix(unit));
  const std::string rest = lower(unit);
  const bool bytes = unit == "Bps" || unit == "B/s";
  const bool bits = unit == "bps" || unit == "b/s" || rest == "bit" || rest == "bit/s";
  if (!bits && !bytes)
    throw InputError(
        "'{}' has no clear unit of rate; use Mbps or Gbps for bits, MB/s or GB/s "
        "for bytes",
        text);
  const Rate rate{number * scale * (bytes ? 8 : 1)};
  if (rate.bits_per_second < 1e3 || rate.bits_per_second > 1e15)
    throw InputError("'{}' is not a rate from 1 kb/s to 1 Pb/s", text);
  return rate;
}

double parse_percentage(std::string_view text) {
  const auto [number, unit] = split_quantity(text, "percentage", "25%");
  if (unit != "%" || number > 100) throw InputError("'{}' is not a share from 0% to 100%", text);
  return number / 100;
}

std::string format_number(double value) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(value) / 0.9995)));
  return fmt::format("{:.{}f}", value, std::max(0, 2 - magnitude));
}

std::string format_size(Bytes size) {
  static constexpr auto units = std::to_array<Unit>(
      {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}});
  for (const Unit& unit : units) {
    const auto scale = static_cast<Bytes>(unit.scale);
    if (size % scale == 0 && size / scale < 1024)
      return fmt::format("{} {}", size / scale, unit.name);
  }
  return format_in(units, static_cast<double>(size));
}

std::string format_seconds(double time) {
  static constexpr auto units = std::to_array<Unit>(
      {{"ns", 1e-9}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}});
  return time == 0 ? "0 s" : format_in(units, time);
}

std::string format_rate(Rate rate) {
  static constexpr auto units = std::to_array<Unit>(
      {{"b/s", 1}, {"kb/s", 1e3}, {"Mb/s", 1e6}, {"Gb/s", 1e9}, {"Tb/s", 1e12}});
  return format_in(units, rate.bits_per_second);
}

std::string format_bandwidth(double bytes_per_second) {
  static constexpr auto units =
      std::to_array<Unit>({{"B/s", 1}, {"kB/s", 1e3}, {"MB/s", 1e6}, {"GB/s", 1e9}});
  return format_in(units, bytes_per_second);
}

}  // namespace crosstalk
