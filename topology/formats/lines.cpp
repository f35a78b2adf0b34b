#include "topology/formats/lines.hpp"

#include <charconv>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

void for_each_line(const TextFile& file, const std::function<void(std::string_view, int)>& read) {
  int number = 0;
  try {
    for (std::string_view rest = file.text; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      ++number;
      if (!trim(line).empty()) read(trim(line), number);
    }
  } catch (const InputError& error) {
    throw InputError("{}:{}: {}", file.path, number, error.what());
  }
}

std::optional<std::uint64_t> to_hexadecimal(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  std::uint64_t value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value, 16);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

std::string_view Scanner::rest() const { return trim(rest_); }

bool Scanner::take(std::string_view text) {
  if (!rest().starts_with(text)) return false;
  rest_ = rest().substr(text.size());
  return true;
}

void Scanner::expect(std::string_view text) {
  if (!take(text)) refuse(fmt::format("'{}'", text));
}

bool Scanner::skip_past(std::string_view text) {
  if (rest_.find(text) == std::string_view::npos) return false;
  until(text);
  return true;
}

std::string_view Scanner::word() {
  const std::string_view found = first_word(rest());
  take(found);
  return found;
}

std::string_view Scanner::leading(std::string_view letters) {
  return rest().substr(0, rest().find_first_not_of(letters));
}

int Scanner::number(std::string_view what, int most) {
  const std::string_view digits = leading("0123456789");
  const auto value = to_integer(digits);
  if (!value || *value > most) refuse(fmt::format("{} from 0 to {}", what, most));
  take(digits);
  return static_cast<int>(*value);
}

std::uint64_t Scanner::hexadecimal(std::string_view what) {
  const std::string_view digits = leading("0123456789abcdefABCDEFxX");
  const auto value = to_hexadecimal(digits);
  if (!value) refuse(fmt::format("{} in hexadecimal", what));
  take(digits);
  return *value;
}

std::string_view Scanner::cut(std::size_t place, std::string_view end) {
  if (place == std::string_view::npos)
    throw InputError("the line ends where '{}' should come; is it cut short?", end);
  const std::string_view found = trim(rest_.substr(0, place));
  rest_.remove_prefix(place + end.size());
  return found;
}

std::string_view Scanner::until(std::string_view end) { return cut(rest_.find(end), end); }

std::string_view Scanner::until_last(std::string_view end) { return cut(rest_.rfind(end), end); }

void Scanner::refuse(std::string_view expected) const {
  constexpr std::size_t longest_shown = 30;
  if (rest().empty())
    throw InputError("the line ends where {} should come; is it cut short?", expected);
  throw InputError("expected {}, and found '{}'", expected, rest().substr(0, longest_shown));
}

}  // namespace crosstalk
