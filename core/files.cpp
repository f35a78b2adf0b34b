#include "core/files.hpp"

#include <fcntl.h>
#include <iconv.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>

#include "core/blocking_call.hpp"
#include "core/descriptor.hpp"
#include "core/error.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

constexpr Bytes largest_text_file = 256 * mebibyte;

std::optional<std::string> read_bytes(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string contents;
  std::array<char, 16384> block;
  while (contents.size() <= largest_text_file) {
    const ssize_t got = ::read(file.get(), block.data(), block.size());
    if (got == 0) return contents;
    if (got < 0 && errno != EINTR) return std::nullopt;
    if (got > 0) contents.append(block.data(), got);
  }
  errno = EFBIG;
  return std::nullopt;
}

std::string from_utf16(std::string bytes, const fs::path& path) {
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  ::iconv(converter, &in, &in_left, &out, &out_left);
  ::iconv_close(converter);
  if (in_left != 0) throw InputError("{}: broken UTF-16; save it as UTF-8", path.string());
  text.resize(text.size() - out_left);
  return text;
}

std::string with_lf_line_ends(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r')
      result += text[i];
    else if (text.substr(i + 1, 1) != "\n")
      result += '\n';
  }
  return result;
}

bool flush_to_disk(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file && (::fsync(file.get()) == 0 || errno == EINVAL);
}

/// Output that was saved from a terminal has them.
std::string without_colours(std::string_view text) {
  std::string plain;
  for (auto code = text.find("\x1b["); code != std::string_view::npos; code = text.find("\x1b[")) {
    const auto end = std::min(text.find_first_not_of("0123456789;", code + 2), text.size());
    const bool is_colour = text.substr(end).starts_with('m');
    plain += text.substr(0, is_colour ? code : end);
    text.remove_prefix(is_colour ? end + 1 : end);
  }
  return plain.append(text);
}

}  // namespace

std::string read_text_file(const fs::path& path) {
  auto bytes = read_bytes(path);
  if (!bytes && errno == EFBIG)
    throw InputError("{} is larger than {}", path.string(), format_size(largest_text_file));
  if (!bytes) throw InputError("cannot read {}: {}", path.string(), errno_text());
  log_verbose("read {} ({})", path.string(), format_size(bytes->size()));
  return decode_text(std::move(*bytes), path);
}

std::string decode_text(std::string text, const fs::path& path) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    text = from_utf16(std::move(text), path);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos)
    throw InputError("{} is not a text file; save it as UTF-8 text", path.string());
  // Text pasted from a page has spaces that do not break.
  for (const char* space : {"\xc2\xa0", "\xe2\x80\xaf"}) boost::replace_all(text, space, " ");
  return with_lf_line_ends(without_colours(text));
}

std::optional<std::string> read_system_file(const fs::path& path) {
  const BlockingCall call(CallInto::driver, "reading " + path.string());
  const auto bytes = read_bytes(path);
  if (!bytes) return std::nullopt;
  return std::string(trim(*bytes));
}

bool write_system_file(const fs::path& path, std::string_view contents) {
  const BlockingCall call(CallInto::files, "writing " + path.string(), contents.size());
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return false;
  while (!contents.empty()) {
    const ssize_t written = ::write(file.get(), contents.data(), contents.size());
    if (written < 0) return false;
    contents.remove_prefix(written);
  }
  return true;
}

std::optional<std::string> environment_value(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

void check_output_path(const fs::path& path, Existing existing) {
  const BlockingCall call(CallInto::files, "stat of " + path.string());
  std::error_code ignored;
  const auto status = fs::status(path, ignored);
  if (!path.has_filename() || (fs::exists(status) && !fs::is_regular_file(status)))
    throw InputError("'{}' is not a plain file; give the name of a file to write", path.string());
  if (existing == Existing::keep && fs::exists(fs::symlink_status(path, ignored)))
    throw InputError("{} exists; choose another name, or pass --force to replace it",
                     path.string());
}

void publish_file(const fs::path& draft, const fs::path& path, Existing existing,
                  const IsOutdated& is_outdated) {
  std::error_code error;
  const Bytes size = [&] {
    const BlockingCall call(CallInto::files, "stat of " + draft.string());
    return fs::file_size(draft, error);
  }();
  const BlockingCall call(CallInto::files, "fsync or rename of " + path.string(), error ? 0 : size);
  if (!flush_to_disk(draft)) throw RunError("cannot write {}: {}", path.string(), errno_text());
  // link() refuses a file that has just appeared. Where links are unsupported, look first instead.
  if (existing == Existing::keep && ::link(draft.c_str(), path.c_str()) == 0) {
    ::unlink(draft.c_str());
  } else {
    check_output_path(path, existing);
    if (is_outdated && is_outdated()) {
      ::unlink(draft.c_str());
      return;
    }
    if (::rename(draft.c_str(), path.c_str()) != 0)
      throw RunError("cannot write {}: {}", path.string(), errno_text());
  }
  flush_to_disk(fs::absolute(path).parent_path());
  if (!error) log_verbose("wrote {} ({})", path.string(), format_size(size));
}

void write_output_file(const fs::path& path, std::string_view contents, Existing existing,
                       const IsOutdated& is_outdated) {
  check_output_path(path, existing);
  const fs::path draft = fmt::format("{}.{}.draft", path.string(), ::getpid());
  try {
    if (!write_system_file(draft, contents))
      throw InputError("cannot write {}: {}", path.string(), errno_text());
    publish_file(draft, path, existing, is_outdated);
  } catch (const Error&) {
    ::unlink(draft.c_str());
    throw;
  }
}

}  // namespace crosstalk
