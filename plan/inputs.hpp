#pragma once

#include <map>
#include <string>
#include <utility>

#include "core/files.hpp"

namespace crosstalk {

/// The files that a plan was made from. Each is read once, so that one rank can hand them to the
/// others, which may not see its disk, and the record can keep them.
class Inputs {
 public:
  using Files = std::map<std::string, std::string>;

  Inputs() = default;
  explicit Inputs(Files files) : files_(std::move(files)) {}

  const std::string& read(const std::string& path) {
    if (!has(path)) keep(path, read_text_file(path));
    return files_.at(path);
  }
  void keep(const std::string& name, std::string contents) { files_[name] = std::move(contents); }

  [[nodiscard]] bool has(const std::string& name) const { return files_.contains(name); }
  [[nodiscard]] const Files& files() const { return files_; }

 private:
  Files files_;
};

}  // namespace crosstalk
