#pragma once

#include <filesystem>
#include <vector>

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

  /// Gives `visit` each row of one of the `PhaseTables`, in order.
  template <class Row, class Visit>
  void scan(Visit visit) const {
    const auto visit_block = [&](const std::vector<Row>& rows) {
      for (const Row& row : rows) visit(row);
    };
    scan_rows<Row>(file_, visit_block);
    for (std::int64_t phase = 0; phase < parts_; ++phase)
      scan_rows<Row>(Hdf5File(part_path(path_, phase), Hdf5File::Mode::read), visit_block);
  }

  template <class Row>
  [[nodiscard]] std::vector<Row> read() const {
    std::vector<Row> rows;
    scan<Row>([&](const Row& row) { rows.push_back(row); });
    return rows;
  }

  /// Refuses the record unless what it says is `sound`.
  void require(bool sound, const char* complaint) const {
    if (!sound) file_.refuse_as_damaged(complaint);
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
