#include "analysis/render/svg.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "core/units.hpp"

namespace crosstalk {
namespace {

constexpr Style grid_style{"#e2e2e2", "none"};

double round_step(double rough) {
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  for (const double multiple : {1, 2, 5})
    if (rough <= multiple * decade) return multiple * decade;
  return 10 * decade;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos)
      result += fmt::format("&#{};", static_cast<int>(letter));
    else
      result += (letter & 0xe0) == 0 && letter != '\n' && letter != '\t' ? ' ' : letter;
  }
  return result;
}

Style series_style(std::size_t index) {
  static constexpr std::array<Style, distinct_styles> styles{{{"#0072b2", "none"},
                                                              {"#d55e00", "7 3", true},
                                                              {"#009e73", "2 3"},
                                                              {"#cc79a7", "10 3 2 3", true},
                                                              {"#000000", "4 4"},
                                                              {"#e69f00", "14 4", true}}};
  return styles.at(index % styles.size());
}

Axis Axis::linear(std::string title, double low, double high, double unit, int steps) {
  // Stretching a tiny spread across the picture would make noise look like an effect.
  const double spread = std::max(high - low, high > 0 ? high / 50 : unit);
  const double step = round_step(spread / steps);
  Axis axis;
  axis.title_ = std::move(title);
  axis.unit_ = unit;
  const double first = std::floor(low / step);
  const int count = std::max(2, static_cast<int>(std::ceil(high / step - 1e-9) - first));
  for (int tick = 0; tick <= count; ++tick) axis.ticks_.push_back((first + tick) * step);
  return axis;
}

Axis Axis::for_times(std::string_view title, double low, double high, bool from_zero) {
  constexpr double widest_linear_range = 20;
  const bool is_logarithmic = low > 0 && high > widest_linear_range * low;
  const double typical = is_logarithmic ? std::sqrt(low * high) : high;
  const double unit = typical < 1e-3 ? 1e-6 : typical < 1 ? 1e-3 : 1;
  const std::string_view unit_name = typical < 1e-3 ? "µs" : typical < 1 ? "ms" : "s";
  Axis axis =
      linear(fmt::format("{} ({}{})", title, unit_name, is_logarithmic ? ", log scale" : ""),
             from_zero ? 0 : low, high, unit);
  if (!is_logarithmic) return axis;
  axis.is_logarithmic_ = true;
  axis.ticks_ = {std::pow(10, std::floor(std::log10(low)))};
  while (axis.ticks_.back() < high) axis.ticks_.push_back(axis.ticks_.back() * 10);
  return axis;
}

Axis Axis::for_sizes(double low, double high) {
  constexpr double most_steps = 6;
  Axis axis;
  axis.title_ = "size (log scale)";
  axis.is_logarithmic_ = axis.is_size_ = true;
  const double first = std::floor(std::log2(low));
  const double step = std::max(1.0, std::ceil((std::log2(high) - first) / most_steps));
  axis.ticks_ = {std::exp2(first), std::exp2(first + step)};
  while (axis.ticks_.back() < high) axis.ticks_.push_back(axis.ticks_.back() * std::exp2(step));
  return axis;
}

std::string Axis::label(double value) const {
  if (is_size_) return format_size(static_cast<Bytes>(std::min(value, 1e18)));
  return fmt::format("{:.6g}", value / unit_);
}

double Axis::place(double value) const {
  if (is_logarithmic_)
    return std::log(value / ticks_.front()) / std::log(ticks_.back() / ticks_.front());
  return (value - ticks_.front()) / (ticks_.back() - ticks_.front());
}

Svg::Svg(std::string title, double width, double height) : width_(width) {
  title = escaped(title);
  body_ = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" )"
      R"(role="img" font-family="sans-serif" font-size="12" fill="#222"><title>{2}</title>)"
      R"(<rect width="{0}" height="{1}" fill="#fff"/>)"
      R"(<text x="8" y="18" font-size="13" font-weight="bold">{2}</text>)",
      width, height, title);
}

void Svg::text(Point at, std::string_view words, std::string_view anchor) {
  body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", at.x, at.y,
                       anchor, escaped(words));
}

void Svg::upright_text(Point at, std::string_view words, std::string_view anchor) {
  body_ += fmt::format(
      R"svg(<text transform="translate({:.1f} {:.1f}) rotate(-90)" text-anchor="{}">{}</text>)svg",
      at.x, at.y, anchor, escaped(words));
}

void Svg::rectangle(Box box, std::string_view fill, std::string_view tooltip) {
  body_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}")",
                       box.left, box.top, box.width, box.height, fill);
  body_ += tooltip.empty() ? R"( shape-rendering="crispEdges"/>)"
                           : fmt::format("><title>{}</title></rect>", escaped(tooltip));
}

void Svg::line(const std::vector<Point>& points, Style style, double thickness) {
  body_ +=
      fmt::format(R"(<polyline fill="none" stroke="{}" stroke-dasharray="{}" stroke-width="{}" )"
                  R"(points=")",
                  style.colour, style.dashes, thickness);
  for (const Point point : points) body_ += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
  body_ += R"("/>)";
}

void Svg::marks(const std::vector<Point>& points, Style style) {
  // Each mark is the cap of a line of no length, which is far smaller than an element of its own.
  body_ += fmt::format(R"(<path stroke="{}" stroke-width="4" stroke-linecap="{}" d=")",
                       style.colour, style.square_marks ? "square" : "round");
  for (const Point point : points) body_ += fmt::format("M{:.1f} {:.1f}h0", point.x, point.y);
  body_ += R"("/>)";
}

void Svg::legend(const std::vector<std::string>& names, bool shows_marks, std::size_t per_row) {
  constexpr double margin = 70;
  const double spacing = std::min((width_ - margin) / static_cast<double>(per_row), 220.0);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::size_t row = i / per_row;
    const Point at{margin + spacing * static_cast<double>(i % per_row),
                   36 + 16 * static_cast<double>(row)};
    line({at, {at.x + 28, at.y}}, series_style(i));
    if (shows_marks) marks({{at.x - 8, at.y}}, series_style(i));
    text({at.x + 34, at.y + 4}, names[i]);
  }
}

Plot::Plot(Svg& svg, Box box, Axis x, Axis y, bool labels_x)
    : svg_(svg), box_(box), x_(std::move(x)), y_(std::move(y)) {
  for (const double tick : x_.ticks()) {
    const double at = placed(Point{tick, y_.ticks().front()}).x;
    svg.line({{at, box.top}, {at, box.bottom()}}, grid_style, 1);
    if (labels_x) svg.text({at, box.bottom() + 16}, x_.label(tick), "middle");
  }
  for (const double tick : y_.ticks()) {
    const double at = placed(Point{x_.ticks().front(), tick}).y;
    svg.line({{box.left, at}, {box.right(), at}}, grid_style, 1);
    svg.text({box.left - 6, at + 4}, y_.label(tick), "end");
  }
  if (labels_x) svg.text({box.left + box.width / 2, box.bottom() + 34}, x_.title(), "middle");
  svg.upright_text({box.left - 52, box.top + box.height / 2}, y_.title());
}

Point Plot::placed(Point value) const {
  return {box_.left + x_.place(value.x) * box_.width,
          box_.bottom() - y_.place(value.y) * box_.height};
}

std::vector<Point> Plot::placed(std::vector<Point> values) const {
  for (Point& value : values) value = placed(value);
  return values;
}

}  // namespace crosstalk
