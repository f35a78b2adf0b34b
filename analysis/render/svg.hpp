#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/stats/measurements.hpp"

namespace crosstalk {

/// Text that can stand in HTML or SVG, as content or as an attribute, without becoming markup.
std::string escaped(std::string_view text);

/// How one series looks. Colour is never the only difference between two.
struct Style {
  std::string_view colour;
  std::string_view dashes;
  bool square_marks = false;
};
/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
Style series_style(std::size_t index);
inline constexpr std::size_t distinct_styles = 6;

/// Maps values to pixels, and knows where its ticks go.
class Axis {
 public:
  /// Round ticks that cover `low` to `high`, counted in `unit`s.
  static Axis linear(std::string title, double low, double high, double unit = 1, int steps = 5);
  /// For seconds: picks the unit, and goes logarithmic where a tail would flatten the rest.
  static Axis for_times(std::string_view title, double low, double high, bool from_zero);
  /// For bytes, from 1 up: logarithmic, with ticks at powers of two.
  static Axis for_sizes(double low, double high);

  [[nodiscard]] const std::string& title() const { return title_; }
  [[nodiscard]] const std::vector<double>& ticks() const { return ticks_; }
  [[nodiscard]] std::string label(double value) const;
  /// 0 at the first tick and 1 at the last.
  [[nodiscard]] double place(double value) const;

 private:
  std::string title_;
  std::vector<double> ticks_;
  double unit_ = 1;
  bool is_logarithmic_ = false;
  bool is_size_ = false;
};

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }
};

/// A picture that stands alone: it uses no style from the page, so it can be saved as it is.
class Svg {
 public:
  Svg(std::string title, double width, double height);

  void text(Point at, std::string_view words, std::string_view anchor = "start");
  /// Reads upwards.
  void upright_text(Point at, std::string_view words, std::string_view anchor = "middle");
  void rectangle(Box box, std::string_view fill, std::string_view tooltip = "");
  void line(const std::vector<Point>& points, Style style, double thickness = 2);
  void marks(const std::vector<Point>& points, Style style);
  /// One entry for each name, in the styles from `series_style`, in rows under the title.
  void legend(const std::vector<std::string>& names, bool shows_marks, std::size_t per_row = 2);

  [[nodiscard]] std::string markup() const { return body_ + "</svg>"; }

 private:
  double width_;
  std::string body_;
};

/// A framed part of a picture with two axes.
class Plot {
 public:
  Plot(Svg& svg, Box box, Axis x, Axis y, bool labels_x = true);

  void line(const std::vector<Point>& values, Style style) { svg_.line(placed(values), style); }
  void marks(const std::vector<Point>& values, Style style) { svg_.marks(placed(values), style); }

 private:
  [[nodiscard]] Point placed(Point value) const;
  [[nodiscard]] std::vector<Point> placed(std::vector<Point> values) const;

  Svg& svg_;
  Box box_;
  Axis x_;
  Axis y_;
};

}  // namespace crosstalk
