#include "core/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/error.hpp"

namespace crosstalk {
namespace {

bool is_blank(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::string short_name(std::string_view host) { return lower(host.substr(0, host.find('.'))); }

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (true) {
    const auto end = text.find(separator);
    parts.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string_view first_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if(text, is_blank) - text.begin());
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> found;
  for (text = trim(text); !text.empty(); text = trim(text.substr(found.back().size())))
    found.push_back(first_word(text));
  return found;
}

bool is_among(std::string_view word, std::string_view list) {
  const auto all = words(list);
  return std::ranges::find(all, word) != all.end();
}

bool contains_any(std::string_view text, std::string_view parts) {
  return std::ranges::any_of(words(parts), [&](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  });
}

std::vector<std::string_view> split_assignments(std::string_view text) {
  std::vector<std::string_view> parts;
  std::size_t begin = 0;
  for (auto comma = text.find(','); comma != std::string_view::npos;
       comma = text.find(',', comma + 1)) {
    const auto next = text.find_first_of(",=", comma + 1);
    if (next == std::string_view::npos || text[next] != '=') continue;
    parts.push_back(trim(text.substr(begin, comma - begin)));
    begin = comma + 1;
  }
  parts.push_back(trim(text.substr(begin)));
  return parts;
}

Assignment parse_assignment(std::string_view text) {
  const auto equals = text.find('=');
  if (equals == std::string_view::npos || trim(text.substr(0, equals)).empty())
    throw InputError("'{}' is not of the form KEY=VALUE", text);
  return {std::string(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

std::optional<std::int64_t> to_integer(std::string_view text) {
  text = trim(text);
  std::int64_t value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

std::optional<double> to_real(std::string_view text) {
  text = trim(text);
  double value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<std::int64_t> to_whole(std::string_view text) {
  text = trim(text);
  return to_integer(text.ends_with(".0") || text.ends_with(".00") ? text.substr(0, text.rfind('.'))
                                                                  : text);
}

std::optional<std::string> host_of_prompt(std::string_view line) {
  if (line == "$" || line.starts_with("$ ")) return "";
  const std::string_view start = line.substr(0, 200);
  const auto at = start.find('@');
  const auto end = start.find_first_of("$#");
  if (at == std::string_view::npos || end == std::string_view::npos || end < at ||
      start.substr(0, end).find_first_of(",;\"=\t") != std::string_view::npos ||
      start.substr(0, at).find(' ') != std::string_view::npos ||
      (end + 1 < line.size() && line[end + 1] != ' '))
    return std::nullopt;
  return std::string(start.substr(at + 1, start.find_first_of(": ]$#", at) - at - 1));
}

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  const auto value = to_whole(text);
  if (!value || *value < least || *value > most)
    throw InputError("'{}' is not a whole number from {} to {}", text, least, most);
  return *value;
}

bool parse_boolean(std::string_view text) {
  const std::string word = lower(trim(text));
  if (word != "true" && word != "false") throw InputError("'{}' is neither true nor false", text);
  return word == "true";
}

bool in_natural_order(const std::string& one, const std::string& other) {
  return ::strverscmp(one.c_str(), other.c_str()) < 0;
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](char byte) { return (byte & 0xe0) == 0 && byte != '\n'; }, '?');
  return text;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void refuse_unknown(std::string_view what, std::string_view given,
                    const std::vector<std::string>& known) {
  constexpr std::size_t longest_shown = 80;
  constexpr std::size_t most_listed = 24;
  given = given.substr(0, longest_shown);
  const auto distance = [&](const std::string& name) {
    return edit_distance(lower(given), lower(name));
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest != known.end() && distance(*nearest) <= (nearest->size() + 4) / 4)
    throw InputError("unknown {} '{}'; did you mean '{}'?", what, given, *nearest);
  std::vector<std::string> listed = known;
  if (listed.size() > most_listed) {
    listed.resize(most_listed);
    listed.emplace_back("...");
  }
  throw InputError("unknown {} '{}'; use one of: {}", what, given, join(listed));
}

}  // namespace crosstalk
