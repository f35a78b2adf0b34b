#include "patterns/traces/trace_file.hpp"

#include <zlib.h>

#include <filesystem>
#include <iterator>

#include "core/error.hpp"

namespace crosstalk {
namespace {

void refuse_oversized(Bytes size) {
  constexpr Bytes largest_trace = 4 * gibibyte;
  if (size > largest_trace)
    throw InputError("it holds over {}; trace one or two steps, without stacks",
                     format_size(largest_trace));
}

}  // namespace

TraceFile::TraceFile(const std::string& path) : file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) throw InputError("it cannot be read: {}", errno_text());
  std::error_code error;
  if (const Bytes size = std::filesystem::file_size(path, error); !error) refuse_oversized(size);
}

TraceFile::int_type TraceFile::underflow() {
  if (filled_ - item_start_ > largest_item)
    throw InputError("byte {}: a table, a value or a node is over {}", item_start_,
                     format_size(largest_item));
  const int got = gzread(file_.get(), buffer_.data(), static_cast<unsigned>(buffer_.size()));
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_ERRNO) throw InputError("it cannot be read: {}", errno_text());
  if (code != Z_OK)
    throw InputError("byte {}: the gzip data is {}; copy the file again", gzoffset(file_.get()),
                     code == Z_BUF_ERROR ? "cut short" : "damaged");
  refuse_oversized(filled_ += got);
  setg(buffer_.data(), buffer_.data(), buffer_.data() + got);
  return got == 0 ? traits_type::eof() : traits_type::to_int_type(buffer_.front());
}

std::string_view TraceFile::head() {
  constexpr std::ptrdiff_t enough = 4096;
  sgetc();
  return {gptr(), static_cast<std::size_t>(std::min(egptr() - gptr(), enough))};
}

std::string TraceFile::rest() { return {std::istreambuf_iterator<char>(this), {}}; }

}  // namespace crosstalk
