#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace crosstalk {

using ColumnValues =
    std::variant<std::vector<std::uint8_t>, std::vector<std::int32_t>, std::vector<std::int64_t>,
                 std::vector<double>, std::vector<std::string>>;

/// An HDF5 file of tables: a group for each, holding one compressed dataset for each column.
/// A column is named by its path, as in "iterations/end_ns".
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
  /// Makes the column if it is new.
  void append(const std::string& column, const std::string& units, const ColumnValues& values);
  /// Unlike the destructor, reports a failure to write what was buffered.
  void close();

  [[nodiscard]] std::optional<std::int64_t> attribute(const std::string& name) const;
  /// Nothing where there is no such column.
  [[nodiscard]] std::optional<std::size_t> length(const std::string& column) const;
  /// Fills `values`, which has the wanted type and count, from row `first` on.
  void read(const std::string& column, std::size_t first, ColumnValues& values) const;

  [[noreturn]] void refuse_as_damaged(const std::string& cause) const;

 private:
  class Open;
  std::unique_ptr<Open> open_;
};

}  // namespace crosstalk
