#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace crosstalk {

using Bytes = std::uint64_t;
using Duration = std::chrono::nanoseconds;

inline constexpr Bytes kibibyte = Bytes{1} << 10;
inline constexpr Bytes mebibyte = Bytes{1} << 20;
inline constexpr Bytes gibibyte = Bytes{1} << 30;
/// Low enough that a size times a rank count cannot overflow.
inline constexpr Bytes largest_size = Bytes{1} << 40;

struct Rate {
  double bits_per_second = 0;

  [[nodiscard]] constexpr double bytes_per_second() const { return bits_per_second / 8; }
  auto operator<=>(const Rate&) const = default;
};

constexpr double seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}
constexpr Duration scaled(Duration duration, double factor) {
  return std::chrono::duration_cast<Duration>(duration * factor);
}

/// Refuses "4.000", which is four thousand in many countries.
void refuse_thousands_point(std::string_view number);

/// In any letter case, so "Mb" too, which `parse_size` refuses as bits.
bool is_size_unit(std::string_view word);
/// `MB` is 10^6, `MiB` and a bare `M` are 2^20, and no unit means bytes.
Bytes parse_size(std::string_view text);
Duration parse_duration(std::string_view text);
/// `Gbps`, `Gb/s` and `Gbit` are bits; `GBps` and `GB/s` are bytes.
Rate parse_rate(std::string_view text);
/// "25%" as 0.25.
double parse_percentage(std::string_view text);

/// Three significant digits, and never an exponent.
std::string format_number(double value);
std::string format_size(Bytes size);
std::string format_seconds(double time);
std::string format_rate(Rate rate);
std::string format_bandwidth(double bytes_per_second);

}  // namespace crosstalk
