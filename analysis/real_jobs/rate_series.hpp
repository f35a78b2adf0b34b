#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/stats/measurements.hpp"

namespace crosstalk {

/// A rate over a record of any length, in a bounded number of points.
class RateSeries {
 public:
  RateSeries(double length_s, int points)
      : width_s_(std::max(length_s, 1e-9) / points), points_(points) {}

  /// `amount` took `seconds`, at `time_s`.
  void add(double time_s, double amount, double seconds);
  /// Seconds, and the amount a second.
  [[nodiscard]] std::vector<Point> points() const;

 private:
  struct Part {
    double amount = 0;
    double seconds = 0;
    double time_s = 0;  ///< the latest
  };

  double width_s_;
  int points_;
  std::map<int, Part> parts_;
};

struct RateLine {
  std::string name;
  std::vector<Point> points;
};

/// An SVG element. `quantity` names the y axis, which is in `unit`s.
std::string rate_chart(const std::string& title, const std::vector<RateLine>& lines,
                       const std::string& quantity, double unit);

}  // namespace crosstalk
