#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace crosstalk {

/// A user's text file as UTF-8 with LF line ends, whether it had a BOM, UTF-16 or CRLF.
std::string read_text_file(const std::filesystem::path& path);

/// The same, from the bytes of the file at `path`.
std::string decode_text(std::string text, const std::filesystem::path& path);

/// The trimmed contents of a kernel file, or nothing, with the reason in `errno`.
std::optional<std::string> read_system_file(const std::filesystem::path& path);

/// Writes `contents` in place. False on failure, with the reason in `errno`.
[[nodiscard]] bool write_system_file(const std::filesystem::path& path, std::string_view contents);

/// The value of an environment variable that is set and not empty.
std::optional<std::string> environment_value(const char* name);

enum class Existing { keep, replace };

/// Refuses a path that is a folder, or that exists when it is to be kept.
void check_output_path(const std::filesystem::path& path, Existing existing);

/// Whether another process has written something later. It is asked last, after the wait for the
/// disk, and the draft is dropped if so.
using IsOutdated = std::function<bool()>;

/// Flushes `draft` to disk and renames it, so that `path` is never seen half written.
void publish_file(const std::filesystem::path& draft, const std::filesystem::path& path,
                  Existing existing, const IsOutdated& is_outdated = {});

/// Writes a whole file through a draft beside it.
void write_output_file(const std::filesystem::path& path, std::string_view contents,
                       Existing existing, const IsOutdated& is_outdated = {});

}  // namespace crosstalk
