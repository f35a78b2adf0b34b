#include "core/lists.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct Run {
  std::int64_t first;
  std::int64_t last;
  std::size_t digits;
};

Run parse_run(std::string_view text, std::int64_t most) {
  const auto ends = split(text, '-');
  if (ends.size() > 2 || ends.front().empty() || ends.back().empty())
    throw InputError("'{}' is neither a number nor a range such as 0-3", text);
  return {parse_integer(ends.front(), 0, most), parse_integer(ends.back(), 0, most),
          ends.front().size()};
}

void check_length(std::size_t entries) {
  if (entries > most_ranks) throw InputError("the list has more than {} entries", most_ranks);
}

std::vector<std::string_view> split_outside_brackets(std::string_view text) {
  std::vector<std::string_view> parts;
  std::size_t begin = 0;
  int depth = 0;
  for (std::size_t i = 0; i < text.size() && (depth == 0 || depth == 1); ++i) {
    if (text[i] == '[') ++depth;
    if (text[i] == ']') --depth;
    if (text[i] == ',' && depth == 0) {
      parts.push_back(trim(text.substr(begin, i - begin)));
      begin = i + 1;
    }
  }
  if (depth != 0) throw InputError("the brackets in '{}' do not pair up", text);
  parts.push_back(trim(text.substr(begin)));
  return parts;
}

/// Each of `stems` followed by each number of one bracket.
std::vector<std::string> append_numbers(const std::vector<std::string>& stems,
                                        std::string_view bracket) {
  constexpr std::int64_t largest_number = 999'999'999'999;
  std::vector<Run> runs;
  std::size_t numbers = 0;
  for (const auto part : split(bracket, ',')) {
    const Run run = runs.emplace_back(parse_run(part, largest_number));
    if (run.last < run.first) throw InputError("the range '{}' runs backwards", part);
    numbers += run.last - run.first + 1;
    check_length(numbers * stems.size());
  }
  std::vector<std::string> names;
  for (const std::string& stem : stems)
    for (const Run& run : runs)
      for (auto number = run.first; number <= run.last; ++number)
        names.push_back(fmt::format("{}{:0{}}", stem, number, run.digits));
  return names;
}

std::vector<std::string> expand_host(std::string_view text) {
  constexpr std::size_t longest_name = 255;
  if (text.empty()) throw InputError("the host list has an empty entry");
  std::vector<std::string> names(1);
  while (true) {
    const auto open = text.find('[');
    if (names.back().size() + text.substr(0, open).size() > longest_name)
      throw InputError("a host name is longer than {} characters", longest_name);
    for (std::string& name : names) name += text.substr(0, open);
    if (open == std::string_view::npos) return names;
    const auto close = text.find(']');
    names = append_numbers(names, text.substr(open + 1, close - open - 1));
    text.remove_prefix(close + 1);
  }
}

}  // namespace

std::vector<int> parse_rank_list(std::string_view text) {
  std::vector<int> ranks;
  for (const auto part : split(text, ',')) {
    const Run run = parse_run(part, most_ranks - 1);
    const int step = run.last < run.first ? -1 : 1;
    for (auto rank = run.first; rank != run.last + step; rank += step)
      ranks.push_back(static_cast<int>(rank));
    check_length(ranks.size());
  }
  return ranks;
}

std::string format_rank_list(std::span<const int> ranks) {
  std::vector<std::string> parts;
  for (std::size_t first = 0; first < ranks.size();) {
    std::size_t last = first;
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    parts.push_back(last == first ? std::to_string(ranks[first])
                                  : fmt::format("{}-{}", ranks[first], ranks[last]));
    first = last + 1;
  }
  return join(parts, ",");
}

std::vector<std::string> parse_host_list(std::string_view text) {
  std::vector<std::string> hosts;
  for (const auto part : split_outside_brackets(text)) {
    for (std::string& name : expand_host(part)) hosts.push_back(std::move(name));
    check_length(hosts.size());
  }
  return hosts;
}

std::string as_dns_name(std::string_view name) {
  std::string result = lower(name);
  std::ranges::replace_if(
      result, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '-');
  return result;
}

bool same_host(std::string_view one, std::string_view other) {
  if (one.size() > other.size()) std::swap(one, other);
  return lower(other.substr(0, one.size())) == lower(one) &&
         (one.size() == other.size() || other[one.size()] == '.');
}

void HostIndex::add(const std::string& name) {
  by_short_name_[short_name(name)].emplace_back(name, count_++);
}

std::vector<int> HostIndex::find(std::string_view name) const {
  std::vector<int> found;
  if (const auto alike = by_short_name_.find(short_name(name)); alike != by_short_name_.end())
    for (const auto& [known, host] : alike->second) {
      if (lower(known) == lower(name)) return {host};
      if (same_host(known, name)) found.push_back(host);
    }
  return found;
}

}  // namespace crosstalk
