#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace crosstalk {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
/// A host's name in lower case, without its domain.
std::string short_name(std::string_view host);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// The trimmed parts between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);
/// What stands before the first blank.
std::string_view first_word(std::string_view text);
std::vector<std::string_view> words(std::string_view text);
/// Whether `word` is one of the words of `list`.
bool is_among(std::string_view word, std::string_view list);
/// Whether any of the words of `parts` stands somewhere in `text`.
bool contains_any(std::string_view text, std::string_view parts);

/// Splits `a=1,b=0-3,7` at the commas that begin a new `key=`, so that values may be lists.
std::vector<std::string_view> split_assignments(std::string_view text);

struct Assignment {
  std::string key;
  std::string value;
};
Assignment parse_assignment(std::string_view text);

std::optional<std::int64_t> to_integer(std::string_view text);
/// The same, or "7.0", as spreadsheets and pandas write it. Not "7.000", which may be thousands.
std::optional<std::int64_t> to_whole(std::string_view text);
/// A finite number written with a point, and nothing else.
std::optional<double> to_real(std::string_view text);
std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);
bool parse_boolean(std::string_view text);

/// The host in a line such as `admin@leaf0:~$ command` or `[root@n1 ~]#`, which is empty for
/// `$ command`. Nothing for a line that is no shell prompt.
std::optional<std::string> host_of_prompt(std::string_view line);

/// For sorting names by their numbers: mlx5_2 before mlx5_10.
bool in_natural_order(const std::string& one, const std::string& other);

/// With `?` for each control character but the line end, so that it cannot steer a terminal.
std::string printable(std::string text);

/// "1 rank", "2 ranks".
std::string counted(std::int64_t count, std::string_view noun);

/// Refuses a `what` called `given`, offering the nearest of `known` or else all of them.
[[noreturn]] void refuse_unknown(std::string_view what, std::string_view given,
                                 const std::vector<std::string>& known);

/// The row of `table` whose `name` is `given`, in any letter case.
template <class Table>
const auto& find_named(const Table& table, std::string_view what, std::string_view given) {
  const std::string wanted = lower(trim(given));
  std::vector<std::string> known;
  for (const auto& row : table) {
    if (row.name == wanted) return row;
    known.emplace_back(row.name);
  }
  refuse_unknown(what, given, known);
}

}  // namespace crosstalk
