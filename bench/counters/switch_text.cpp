#include "bench/counters/switch_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include "bench/counters/infiniband_text.hpp"
#include "bench/counters/sonic_text.hpp"
#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using Labels = std::vector<std::pair<std::string, std::string>>;

// Spellings of each label, the likeliest first.
constexpr std::string_view switch_names =
    "switch hostname host node device sysname guid source target instance";
constexpr std::string_view port_names = "port interface ifname iface interface_name ifdescr";
constexpr std::string_view priority_names = "priority prio";
constexpr std::string_view queue_names = "queue tc pg vl";
constexpr std::string_view counter_names = "counter metric";
constexpr std::string_view ignored_names =
    "time timestamp date description alias state status speed mtu remark remarks note notes "
    "comment comments";
constexpr std::string_view gauge_words = "depth occupancy watermark usage utilization util length";

bool is_among(std::string_view word, std::string_view list) {
  const auto all = words(list);
  return std::ranges::find(all, word) != all.end();
}

std::string label_of(const Labels& labels, std::string_view spellings) {
  for (const auto spelling : words(spellings))
    for (const auto& [name, value] : labels)
      if (lower(name) == spelling) return value;
  return "";
}

bool is_label(const std::string& heading) {
  return std::ranges::any_of(std::array{switch_names, port_names, priority_names, queue_names},
                             [&](std::string_view list) { return is_among(heading, list); });
}

/// Where no label is known for a switch's, the only one that is not known at all must be.
std::string switch_of(const Labels& labels) {
  if (std::string name = label_of(labels, switch_names); !name.empty()) return name;
  std::vector<std::string> others;
  for (const auto& [given, value] : labels)
    if (const std::string name = lower(given); !is_label(name) && !name.starts_with("if") &&
                                               !is_among(name, ignored_names) &&
                                               !is_among(name, "direction type job"))
      others.push_back(value);
  return others.size() == 1 ? others.front() : "";
}

/// "Queue Depth (bytes)" as "queue_depth_bytes".
std::string plain_name(std::string_view name) {
  std::string text = lower(name);
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; }, ' ');
  const auto parts = words(text);
  return join({parts.begin(), parts.end()}, "_");
}

std::optional<CounterValue> parse_value(std::string_view given) {
  constexpr double largest = 9.2e18;
  std::string text = lower(given);
  if (text.empty() || is_among(text, "- -- n/a na nan null none +inf -inf inf"))
    return std::nullopt;
  if (const auto comma = text.find(','); comma != std::string::npos) {
    if (text.size() - comma == 4 || text.find_first_of(",.", comma + 1) != std::string::npos)
      throw InputError("the comma in '{}' is ambiguous; print numbers with no thousands separator",
                       given);
    text[comma] = '.';
  }
  if (text.starts_with('+')) text.erase(0, 1);
  if (const auto whole = to_integer(text)) return whole_value(whole);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size())
    throw InputError("'{}' is not a number; print plain numbers, with no unit", given);
  if (!(number >= 0 && number < largest)) return std::nullopt;
  return CounterValue{static_cast<std::int64_t>(number), number - std::floor(number)};
}

/// Gathers the series of one output, and refuses two that cannot be told apart.
class SeriesList {
 public:
  /// `type` is "counter", "gauge", or anything else where the name must tell.
  /// `heading` is the name as it was printed, where that differs.
  void add(std::string_view name, Labels labels, std::string_view value, std::string_view type,
           std::string_view heading = "") {
    constexpr std::size_t most_names = 256;
    const std::string plain = plain_name(name);
    if (plain.empty()) throw InputError("a counter has no name");
    const auto parts = split(plain, '_');
    const auto has_word = [&](std::string_view list) {
      return std::ranges::any_of(parts, [&](auto part) { return is_among(part, list); });
    };
    CounterRow row{.host = switch_of(labels),
                   .nic = label_of(labels, port_names),
                   .meaning = plain.starts_with("switch_") ? plain : "switch_" + plain,
                   .units = has_word("bytes octets") ? "bytes" : "counts",
                   .on_switch = true};
    if (type == "gauge" || (type != "counter" && has_word(gauge_words) && parts.back() != "total"))
      row.gauge = true;
    if (const auto priority = to_real(label_of(labels, priority_names));
        priority >= 0 && priority < 8 && *priority == std::floor(*priority))
      row.priority = static_cast<std::int32_t>(*priority);
    std::ranges::sort(labels);
    std::vector<std::string> settings;
    for (const auto& [label, text] : labels)
      settings.push_back(fmt::format("{}=\"{}\"", label, text));
    row.source = fmt::format("{}{{{}}}", heading.empty() ? name : heading, join(settings, ","));
    if (!sources_.insert(row.source).second)
      throw InputError("{} comes twice; print each counter once, with its switch, port and queue",
                       row.source);
    if (meanings_.insert(row.meaning); meanings_.size() > most_names)
      throw InputError("there are more than {} kinds of counter; print only those that you need",
                       most_names);
    if (const std::string guid = label_of(labels, "guid");
        !guid.empty() && guid != row.host && plain.ends_with("_info"))
      names_by_guid_[guid] = row.host;
    series.push_back({std::move(row), parse_value(value)});
  }

  /// An exporter gives a switch's name once, in a series of its own.
  void name_switches() {
    for (SwitchSeries& each : series)
      if (const auto name = names_by_guid_.find(each.row.host); name != names_by_guid_.end())
        each.row.host = name->second;
  }

  std::vector<SwitchSeries> series;

 private:
  std::set<std::string> sources_;
  std::set<std::string> meanings_;
  std::map<std::string, std::string> names_by_guid_;
};

template <class Read>
void on_line(std::size_t line, Read read) {
  located(fmt::format("output:{}", line), read);
}

/// Takes `{a="b",c="d"}` off the front of `text`.
Labels take_labels(std::string_view& text) {
  Labels labels;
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
  const Labels labels = line.starts_with('{') ? take_labels(line) : Labels();
  const auto rest = words(line.substr(0, line.find('#')));
  if (rest.empty() || rest.size() > 2)
    throw InputError("this is not Prometheus text; a line is NAME{{LABELS}} VALUE");
  const auto type = types.find(name);
  if (!is_derived(name, types))
    list.add(name, labels, rest[0], type == types.end() ? "" : type->second);
}

bool is_prometheus(const std::vector<std::string_view>& lines) {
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

/// A row holds a counter in each column that is no label, or one, under `counter` and `value`.
void read_csv_row(const CsvRow& header, std::vector<std::string> cells, bool has_semicolons,
                  SeriesList& list) {
  if (cells.size() > header.cells.size())
    throw InputError(
        "this row has {}, and the header {}; print numbers with no thousands separator",
        counted(std::ssize(cells), "cell"), header.cells.size());
  cells.resize(header.cells.size());
  Labels labels;
  Labels others;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string heading = plain_name(header.cells[i]);
    if (is_label(heading))
      labels.emplace_back(heading, cells[i]);
    else if (!heading.empty() && !is_among(heading, ignored_names))
      others.emplace_back(header.cells[i], cells[i]);
  }
  // Its counts are in the other rows already.
  if (std::ranges::any_of(labels, [](const auto& label) {
        return is_among(plain_name(label.second), "total totals sum");
      }))
    return;
  const auto add = [&](std::string_view name, std::string_view value, std::string_view type) {
    // Where semicolons part the cells, a point often parts the thousands.
    if (has_semicolons && !value.starts_with("0.")) refuse_thousands_point(value);
    list.add(name, labels, value, type);
  };
  if (const std::string name = label_of(others, counter_names); !name.empty())
    return add(name, label_of(others, "value"), lower(label_of(others, "type")));
  for (const auto& other : others)
    located(fmt::format("column '{}'", other.first), [&] { add(other.first, other.second, ""); });
}

void read_csv(std::string_view text, SeriesList& list) {
  const std::vector<CsvRow> rows = parse_csv(text, "output");
  if (rows.empty()) return;
  const auto header = std::ranges::find_if(rows, [](const CsvRow& row) {
    return row.cells.size() > 1 && std::ranges::any_of(row.cells, [](const std::string& cell) {
             return is_among(plain_name(cell), switch_names) ||
                    is_among(plain_name(cell), port_names);
           });
  });
  if (header == rows.end())
    throw InputError(
        "the output is neither Prometheus text nor CSV under a header such as "
        "switch,port,pause_frames,queue_depth");
  const bool has_semicolons =
      split(text, '\n')[header->line - 1].find(';') != std::string_view::npos;
  for (auto row = header; row != rows.end(); ++row) {
    // A loop over switches prints the header once for each; a ruler may lie under it.
    const bool is_ruler = join(row->cells, "").find_first_not_of("-=+`") == std::string::npos;
    if (row->cells != header->cells && !is_ruler)
      on_line(row->line, [&] { read_csv_row(*header, row->cells, has_semicolons, list); });
  }
}

struct SwitchText {
  std::vector<SwitchSeries> series;
  bool omits_zeros = false;
  bool lists_switches = false;
};

SwitchText read_switch_text(std::string_view text) {
  SeriesList list;
  const auto lines = split(text, '\n');
  const auto of_tools = parse_infiniband_text(text);
  if (of_tools) {
    for (const InfinibandText::Count& count : of_tools->counts)
      list.add(count.counter, {{"switch", count.device}, {"port", count.port}}, count.value,
               count.is_level ? "gauge" : "counter");
  } else if (const auto of_sonic = parse_sonic_text(text)) {
    for (const SonicCount& count : *of_sonic)
      on_line(count.line, [&] {
        list.add(count.name, count.labels, count.value, count.is_level ? "gauge" : "",
                 count.heading);
      });
  } else if (is_prometheus(lines)) {
    Types types;
    for (std::size_t i = 0; i < lines.size(); ++i)
      if (!lines[i].empty()) on_line(i + 1, [&] { read_prometheus_line(lines[i], types, list); });
  } else {
    read_csv(text, list);
  }
  list.name_switches();
  const bool omits_zeros = of_tools && of_tools->omits_zeros;
  if (list.series.empty() && !omits_zeros)
    throw InputError("the command printed no counters; it must write them to standard output");
  return {std::move(list.series), omits_zeros, of_tools && of_tools->lists_switches};
}

}  // namespace

std::vector<SwitchSeries> parse_switch_text(std::string_view text) {
  return read_switch_text(text).series;
}

PortCounts parse_port_counts(std::string_view text) {
  auto [series, omits_zeros, lists_switches] = read_switch_text(text);
  PortCounts read{.omits_zeros = omits_zeros, .lists_switches = lists_switches};
  for (auto& [row, value] : series)
    if (value)
      read.counts.push_back({{std::move(row.host), std::move(row.nic)},
                             std::move(row.meaning),
                             std::move(row.source),
                             static_cast<double>(value->whole) + value->fraction});
  return read;
}

}  // namespace crosstalk
