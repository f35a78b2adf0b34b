#include "analysis/import/line_prefixes.hpp"

#include <algorithm>
#include <optional>

#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Without Open MPI's `[1,0]<stdout>:`, srun's `0: ` or Hydra's `[0] `.
std::string_view without_rank_label(std::string_view line) {
  for (const std::string_view tag : {"<stdout>:", "<stderr>:"})
    if (const auto at = line.find(tag); at != std::string_view::npos && line.starts_with('['))
      return trim(line.substr(at + tag.size()));
  const std::string_view word = first_word(line);
  const bool is_label =
      (word.ends_with(':') && to_integer(word.substr(0, word.size() - 1))) ||
      (word.starts_with('[') && word.ends_with(']') && to_integer(word.substr(1, word.size() - 2)));
  return is_label ? trim(line.substr(word.size())) : line;
}

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' || letter == '.' ||
         letter == '_';
}

/// Takes off a name or a number, or else one mark. Gives `a` for the first, and 0 at the end.
char take_token(std::string_view& text) {
  text = trim(text);
  if (text.empty()) return 0;
  const char first = text.front();
  text.remove_prefix(
      std::max<std::ptrdiff_t>(std::ranges::find_if_not(text, is_in_name) - text.begin(), 1));
  return is_in_name(first) ? 'a' : first;
}

/// What follows a prefix that differs from `model` only in its names and numbers.
std::optional<std::string_view> after_prefix(std::string_view line, std::string_view model) {
  while (const char wanted = take_token(model))
    if (take_token(line) != wanted) return std::nullopt;
  return trim(line);
}

}  // namespace

void remove_prefixes(std::vector<std::string_view>& lines, std::string_view heading) {
  constexpr std::size_t longest = 256;
  const std::string_view model =
      heading.substr(0, heading.find('#') < longest ? heading.find('#') : 0);
  std::int64_t votes = 0;  // It may have been only another program's unfinished line.
  for (const auto line : lines)
    if (line.find('#') != std::string_view::npos)
      votes += after_prefix(line, model).value_or("").starts_with('#') ? 1 : -1;
  const bool is_prefix = votes > 0;
  for (std::string_view& line : lines) {
    const std::string_view rest = after_prefix(line, model).value_or(line);
    line = without_rank_label(is_prefix || rest.starts_with('#') ? rest : line);
  }
}

}  // namespace crosstalk
