#include "bench/counters/series_list.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace crosstalk {
namespace {

// Spellings of each label, the likeliest first.
constexpr std::string_view switch_names =
    "switch hostname host node device sysname guid source target instance";
constexpr std::string_view port_names = "port interface ifname iface interface_name ifdescr";
constexpr std::string_view priority_names = "priority prio";
constexpr std::string_view queue_names = "queue tc pg vl";
constexpr std::string_view ignored_names =
    "time timestamp date description alias state status speed mtu remark remarks note notes "
    "comment comments";
constexpr std::string_view gauge_words = "depth occupancy watermark usage utilization util length";

/// Where no label is known for a switch's, the only one that is not known at all must be.
std::string switch_of(const SeriesLabels& labels) {
  if (std::string name = series_label(labels, switch_names); !name.empty()) return name;
  std::vector<std::string> others;
  for (const auto& [given, value] : labels)
    if (const std::string name = lower(given); !is_series_label(name) && !name.starts_with("if") &&
                                               !is_ignored_label(name) &&
                                               !is_among(name, "direction type job"))
      others.push_back(value);
  return others.size() == 1 ? others.front() : "";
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

}  // namespace

std::string series_label(const SeriesLabels& labels, std::string_view spellings) {
  for (const auto spelling : words(spellings))
    for (const auto& [name, value] : labels)
      if (lower(name) == spelling) return value;
  return "";
}

std::string plain_series_name(std::string_view name) {
  std::string text = lower(name);
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; }, ' ');
  const auto parts = words(text);
  return join({parts.begin(), parts.end()}, "_");
}

bool labels_switch_or_port(std::string_view name) {
  return is_among(name, switch_names) || is_among(name, port_names);
}

bool is_series_label(std::string_view name) {
  return labels_switch_or_port(name) || is_among(name, priority_names) ||
         is_among(name, queue_names);
}

bool is_ignored_label(std::string_view name) { return is_among(name, ignored_names); }

void SeriesList::add(std::string_view name, SeriesLabels labels, std::string_view value,
                     std::string_view type, std::string_view heading) {
  constexpr std::size_t most_names = 256;
  const std::string plain = plain_series_name(name);
  if (plain.empty()) throw InputError("a counter has no name");
  const auto parts = split(plain, '_');
  const auto has_word = [&](std::string_view list) {
    return std::ranges::any_of(parts, [&](auto part) { return is_among(part, list); });
  };
  CounterRow row{.host = switch_of(labels),
                 .nic = series_label(labels, port_names),
                 .meaning = plain.starts_with("switch_") ? plain : "switch_" + plain,
                 .units = has_word("bytes octets") ? "bytes" : "counts",
                 .on_switch = true};
  if (type == "gauge" || (type != "counter" && has_word(gauge_words) && parts.back() != "total"))
    row.gauge = true;
  if (const auto priority = to_real(series_label(labels, priority_names));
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
  if (const std::string guid = series_label(labels, "guid");
      !guid.empty() && guid != row.host && plain.ends_with("_info"))
    names_by_guid_[guid] = row.host;
  series_.push_back({std::move(row), parse_value(value)});
}

std::vector<SwitchSeries> SeriesList::finish() && {
  // An exporter gives a switch's name once, in a series of its own.
  for (SwitchSeries& each : series_)
    if (const auto name = names_by_guid_.find(each.row.host); name != names_by_guid_.end())
      each.row.host = name->second;
  return std::move(series_);
}

}  // namespace crosstalk
