#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "record/block.hpp"

namespace crosstalk {

/// An HDF5 file of tables: a group for each, holding one compressed dataset for each column.
class Hdf5File {
 public:
  enum class Mode { read, create };

  Hdf5File(const std::filesystem::path& path, Mode mode);
  Hdf5File(Hdf5File&&) noexcept;
  Hdf5File& operator=(Hdf5File&&) noexcept;
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();

  void set_attribute(const std::string& name, std::int64_t value);
  /// Makes the table if it is new.
  void append(const Block& block);
  /// Writes what is still buffered. A file that is not closed is not whole.
  void close();

  [[nodiscard]] std::optional<std::int64_t> attribute(const std::string& name) const;
  /// Gives `visit` a table's rows in order, some at a time. `block` names the table and its
  /// columns.
  void scan(Block block, const std::function<void(Block&)>& visit) const;

  [[noreturn]] void refuse_as_damaged(const std::string& cause) const;

 private:
  struct Open;
  std::unique_ptr<Open> open_;
};

}  // namespace crosstalk
