#include "bench/counters/prometheus_text.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Takes `{a="b",c="d"}` off the front of `text`.
SeriesLabels take_labels(std::string_view& text) {
  SeriesLabels labels;
  for (text = trim(text.substr(1)); !text.starts_with('}');) {
    const auto equals = text.find('=');
    if (equals == std::string_view::npos || !trim(text.substr(equals + 1)).starts_with('"'))
      throw InputError("its labels are not of the form {{name=\"value\"}}");
    std::string& value = labels.emplace_back(trim(text.substr(0, equals)), "").second;
    std::size_t at = text.find('"', equals) + 1;
    for (; at < text.size() && text[at] != '"'; ++at) {
      const bool is_escaped = text[at] == '\\' && at + 1 < text.size();
      if (is_escaped) ++at;
      value += is_escaped && text[at] == 'n' ? ' ' : text[at];
    }
    if (at == text.size()) throw InputError("a quotation mark is never closed");
    text = trim(text.substr(at + 1));
    if (text.starts_with(',')) text = trim(text.substr(1));
  }
  text.remove_prefix(1);
  return labels;
}

using Types = std::map<std::string, std::string, std::less<>>;

/// Histograms and summaries, and OpenMetrics's times of creation, are neither counts nor levels.
bool is_derived(std::string_view name, const Types& types) {
  if (name.ends_with("_created")) return true;
  return std::ranges::any_of(std::array{name, name.substr(0, name.rfind('_'))}, [&](auto family) {
    const auto type = types.find(family);
    return type != types.end() && is_among(type->second, "histogram summary") &&
           (family == name || is_among(name.substr(family.size()), "_bucket _sum _count"));
  });
}

void read_prometheus_line(std::string_view line, Types& types, SeriesList& list) {
  if (line.starts_with('#')) {
    const auto parts = words(line.substr(1));
    if (parts.size() == 3 && lower(parts[0]) == "type")
      types[std::string(parts[1])] = lower(parts[2]);
    return;
  }
  const std::string_view name = line.substr(0, line.find_first_of("{ \t"));
  line = trim(line.substr(name.size()));
  const SeriesLabels labels = line.starts_with('{') ? take_labels(line) : SeriesLabels();
  const auto rest = words(line.substr(0, line.find('#')));
  if (rest.empty() || rest.size() > 2)
    throw InputError("this is not Prometheus text; a line is NAME{{LABELS}} VALUE");
  const auto type = types.find(name);
  if (!is_derived(name, types))
    list.add(name, labels, rest[0], type == types.end() ? "" : type->second);
}

}  // namespace

bool is_prometheus_text(std::string_view text) {
  const auto lines = split(text, '\n');
  const auto content = std::ranges::find_if(
      lines, [](std::string_view line) { return !line.empty() && !line.starts_with('#'); });
  if (content == lines.end()) return false;
  const auto end = content->find_first_of("{ \t,;|\"");
  if (end == std::string_view::npos) return false;
  if (trim(content->substr(end)).starts_with('{')) return true;
  // Without labels, only the absence of any heading tells it from a title over a table.
  return std::ranges::all_of(lines, [](std::string_view line) {
    const auto parts = words(line);
    return parts.empty() || line.starts_with('#') || line.find('{') != std::string_view::npos ||
           (parts.size() >= 2 && parts.size() <= 3 &&
            line.find_first_of(",;|") == std::string_view::npos &&
            (std::isdigit(static_cast<unsigned char>(parts[1][0])) != 0 || parts[1] == "NaN"));
  });
}

void read_prometheus_series(std::string_view text, SeriesList& list) {
  const auto lines = split(text, '\n');
  Types types;
  for (std::size_t i = 0; i < lines.size(); ++i)
    if (!lines[i].empty())
      on_output_line(i + 1, [&] { read_prometheus_line(lines[i], types, list); });
}

}  // namespace crosstalk
