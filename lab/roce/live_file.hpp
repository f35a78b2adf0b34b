#pragma once

#include <filesystem>
#include <string>

namespace crosstalk::roce {

/// Writes a line to a file that stands for one of sysfs, and makes its folder.
void write_attribute(const std::filesystem::path& file, const std::string& text);

/// Such a file whose value changes. Two files change places, so that no reader sees half a value.
class LiveFile {
 public:
  explicit LiveFile(std::filesystem::path shown);

  void show(const std::string& value);

 private:
  std::filesystem::path shown_;
  std::filesystem::path spare_;
  std::string text_;
};

}  // namespace crosstalk::roce
