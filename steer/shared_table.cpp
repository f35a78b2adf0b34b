#include "steer/shared_table.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "core/error.hpp"

namespace crosstalk {
namespace {

template <class Value, class Copy>
void copy_table_part(Copy copy, const MemoryFile& file, std::span<Value> values, off_t offset) {
  if (copy(file.descriptor(), values.data(), values.size_bytes(), offset) !=
      static_cast<ssize_t>(values.size_bytes()))
    throw RunError("cannot share the steering table: {}", errno_text());
}

}  // namespace

std::string steering_library_path() {
  return find_own_library(std::filesystem::read_symlink("/proc/self/exe"), "libcrosstalk-steer.so");
}

SharedTable::SharedTable() { ::setenv(host_table_variable, file_.path().c_str(), 1); }

void SharedTable::write(std::vector<SteeringEntry> entries) {
  std::ranges::stable_sort(entries, {}, &SteeringEntry::ends);
  count_ = entries.size();
  SteeringTally none;
  if (::ftruncate(file_.descriptor(),
                  static_cast<off_t>(sizeof none + count_ * sizeof(SteeringEntry))) != 0)
    throw RunError("cannot share the steering table: {}", errno_text());
  copy_table_part(::pwrite, file_, std::span(&none, 1), 0);
  copy_table_part(::pwrite, file_, std::span(entries), sizeof none);
}

void SharedTable::clear() noexcept {
  count_ = 0;
  std::ignore = ::ftruncate(file_.descriptor(), sizeof(SteeringTally));
}

SteeringTally SharedTable::tally() const {
  SteeringTally tally;
  copy_table_part(::pread, file_, std::span(&tally, 1), 0);
  return tally;
}

std::vector<SteeringEntry> SharedTable::entries() const {
  std::vector<SteeringEntry> entries(count_);
  copy_table_part(::pread, file_, std::span(entries), sizeof(SteeringTally));
  return entries;
}

}  // namespace crosstalk
