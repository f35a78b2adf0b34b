#pragma once

#include <filesystem>
#include <vector>

#include "record/hdf5_file.hpp"
#include "record/header.hpp"

namespace crosstalk {

/// A record, whether its run finished or not.
class RecordReader {
 public:
  explicit RecordReader(std::filesystem::path path);

  [[nodiscard]] const RecordHeader& header() const { return header_; }
  [[nodiscard]] bool complete() const { return complete_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::int64_t run_id() const { return file_.attribute("run_id").value_or(0); }
  /// The phases of an unfinished run.
  [[nodiscard]] std::int64_t parts() const { return parts_; }

  /// Gives `visit` the rows of one of the `PhaseTables`, in order and some at a time.
  void scan_blocks(const Block& table, const std::function<void(Block&)>& visit) const;

  /// The same, row by row.
  template <class Row, class Visit>
  void scan(Visit visit) const {
    std::vector<Row> rows;
    scan_blocks(block_of<Row>(), [&](Block& block) {
      rows.clear();
      take_rows(block, rows);
      for (const Row& row : rows) visit(row);
    });
  }

  template <class Row>
  [[nodiscard]] std::vector<Row> read() const {
    std::vector<Row> rows;
    scan_blocks(block_of<Row>(), [&](Block& block) { take_rows(block, rows); });
    return rows;
  }

  /// Refuses the record as damaged unless `is_intact`.
  void require(bool is_intact, const char* complaint) const {
    if (!is_intact) file_.refuse_as_damaged(complaint);
  }

 private:
  [[nodiscard]] std::int64_t count_parts() const;

  std::filesystem::path path_;
  Hdf5File file_;
  RecordHeader header_;
  bool complete_ = false;
  std::int64_t parts_ = 0;
};

}  // namespace crosstalk
