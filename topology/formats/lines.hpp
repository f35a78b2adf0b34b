#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace crosstalk {

struct TextFile {
  std::string path;
  std::string text;
  std::function<std::string(const std::string&)> read_other;  ///< for one that includes others
};

/// Gives `read` each line that is not empty, trimmed, and its number. An error gets the file and
/// line put before it.
void for_each_line(const TextFile& file, const std::function<void(std::string_view, int)>& read);

/// With or without 0x.
std::optional<std::uint64_t> to_hexadecimal(std::string_view text);

/// Reads a line from left to right, passing over blanks. `what` names a field in an error.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view rest() const;
  /// Moves past `text` if it comes next.
  bool take(std::string_view text);
  void expect(std::string_view text);
  /// Moves past the next `text`, wherever it is.
  bool skip_past(std::string_view text);

  std::string_view word();
  int number(std::string_view what, int most);
  std::uint64_t hexadecimal(std::string_view what);
  /// What comes before the next `end`, which is passed too.
  std::string_view until(std::string_view end);
  /// The same for the last `end`, since a name may hold one.
  std::string_view until_last(std::string_view end);

 private:
  std::string_view leading(std::string_view letters);
  std::string_view cut(std::size_t place, std::string_view end);
  [[noreturn]] void refuse(std::string_view expected) const;

  std::string_view rest_;
};

}  // namespace crosstalk
