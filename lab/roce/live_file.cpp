#include "lab/roce/live_file.hpp"

#include <fcntl.h>

#include <cstdio>

#include "core/files.hpp"
#include "lab/sandbox.hpp"

namespace crosstalk::roce {

void write_attribute(const std::filesystem::path& file, const std::string& text) {
  std::filesystem::create_directories(file.parent_path());
  require_call(write_system_file(file, text + '\n'), "write an RDMA NIC's sysfs files");
}

LiveFile::LiveFile(std::filesystem::path shown) : shown_(std::move(shown)) {
  static int made = 0;
  spare_ = lab_folder / "drafts" / std::to_string(made++);
  write_attribute(shown_, "");
  write_attribute(spare_, "");
}

void LiveFile::show(const std::string& value) {
  if (value == text_) return;
  text_ = value;
  require_call(
      write_system_file(spare_, text_ + '\n') &&
          ::renameat2(AT_FDCWD, spare_.c_str(), AT_FDCWD, shown_.c_str(), RENAME_EXCHANGE) == 0,
      "write an RDMA NIC's counters");
}

}  // namespace crosstalk::roce
