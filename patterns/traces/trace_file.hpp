#pragma once

#include <memory>
#include <streambuf>
#include <string>
#include <vector>

#include "core/units.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's

namespace crosstalk {

/// A file that may be gzipped, and larger than memory. Reading it throws InputError.
class TraceFile final : public std::streambuf {
 public:
  /// The most that a reader may hold at once.
  static constexpr Bytes largest_item = 64 * mebibyte;

  explicit TraceFile(const std::string& path);

  /// Its first bytes, which are then read again.
  std::string_view head();
  std::string rest();
  /// The bytes that have been taken, after unpacking.
  [[nodiscard]] Bytes position() const { return filled_ - (egptr() - gptr()); }
  /// The reader holds nothing from before here.
  void end_item() { item_start_ = filled_; }

 private:
  int_type underflow() override;

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> buffer_ = std::vector<char>(256 * kibibyte);
  Bytes filled_ = 0;
  Bytes item_start_ = 0;
};

}  // namespace crosstalk
