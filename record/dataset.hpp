#pragma once

#include <functional>
#include <optional>

#include "record/block.hpp"
#include "record/hdf5_calls.hpp"

namespace crosstalk::hdf5 {

/// The part of a read or a write that calls no HDF5, so that any thread may do it.
using Tasks = std::vector<std::function<void()>>;

/// One column in a file.
class Dataset {
 public:
  /// Opens one to read.
  Dataset(const Checker& check, hid_t file, std::string path);
  /// Makes an empty one for values like `column`'s.
  Dataset(const Checker& check, hid_t file, std::string path, const Block::Column& column);

  [[nodiscard]] std::size_t rows() const { return rows_; }

  /// `values` has the wanted type and count, and is filled once the added tasks have run.
  /// Rows are read in order, so that text can be held to its checksum with the last of them.
  void read(std::size_t first, ColumnValues& values, Tasks& tasks);

  /// Run the added tasks while `values` lasts, and then call `write_packed`.
  void append(const ColumnValues& values, Tasks& tasks);
  /// The same, for the last chunk, which need not be full.
  void end(Tasks& tasks);
  void write_packed();

 private:
  template <class Value>
  void read_plainly(std::size_t first, std::span<Value> values) const;
  template <class Value>
  void read_numbers(std::size_t first, std::span<Value> values, Tasks& tasks) const;
  void read_texts(std::size_t first, std::span<std::string> texts);
  void check_heap(std::size_t first, std::size_t count) const;
  /// Nothing where HDF5 itself must read it.
  [[nodiscard]] std::optional<std::vector<std::byte>> read_packed(hsize_t first) const;
  void grow(std::size_t added);
  void pack_full_chunks(std::span<const std::byte> added, Tasks& tasks);

  const Checker& check_;
  std::string path_;
  Handle handle_;
  hsize_t rows_ = 0;
  hsize_t chunk_rows_ = 0;  ///< 0 unless the chunks are as `pack_chunk` makes them
  std::size_t width_ = 0;
  std::optional<std::uint32_t> text_crc_;  ///< of the rows so far
  // While it is written:
  hsize_t rows_written_ = 0;
  std::vector<std::byte> unwritten_;  ///< less than a chunk
  std::vector<std::byte> filled_;     ///< that, once it is a whole one
  std::vector<std::vector<std::byte>> packed_;
};

}  // namespace crosstalk::hdf5
