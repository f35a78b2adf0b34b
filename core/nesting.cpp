#include "core/nesting.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace crosstalk {
namespace {

/// The length of the comment or the string that begins `text`, or else 1.
std::size_t length_of_token(std::string_view text) {
  const char mark = text.front();
  if (mark == '#') return std::min(text.find('\n'), text.size());
  if (mark != '"' && mark != '\'') return 1;
  const std::string_view quote = text.substr(0, text.starts_with(std::string(3, mark)) ? 3 : 1);
  std::size_t end = quote.size();
  while (end < text.size() && !text.substr(end).starts_with(quote))
    end += text[end] == '\\' && mark == '"' ? 2 : 1;
  end += quote.size();
  while (quote.size() > 1 && end < text.size() && text[end] == mark) ++end;
  return std::min(end, text.size());
}

}  // namespace

void check_nesting(std::string_view text, std::string_view file) {
  constexpr int deepest = 32;
  int brackets = 0;
  int dots = 0;
  for (std::size_t at = 0; at < text.size(); at += length_of_token(text.substr(at))) {
    const char letter = text[at];
    if (letter == '[' || letter == '{') ++brackets;
    if (letter == ']' || letter == '}') --brackets;
    if (letter == '.') ++dots;
    if (letter == ',' || letter == '=' || letter == '\n') dots = 0;
    if (brackets > deepest || dots > deepest)
      throw InputError("{}:{}: it is nested over {} deep", file,
                       std::ranges::count(text.substr(0, at), '\n') + 1, deepest);
  }
}

}  // namespace crosstalk
