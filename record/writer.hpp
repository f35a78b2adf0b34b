#pragma once

#include <filesystem>
#include <optional>

#include "core/files.hpp"
#include "record/header.hpp"
#include "record/reader.hpp"

namespace crosstalk {

/// Writes a record so that a kill at any moment loses only the phase under way.
///
/// HDF5 has no journal, so no file is changed once it has its name. The record begins as the header
/// alone; each phase is a whole file in a folder beside it; and `finish` renames a merge of them
/// all over the header.
class RecordWriter {
 public:
  /// Refuses a path that is taken or cannot be written.
  RecordWriter(std::filesystem::path path, RecordHeader header, Existing existing);
  /// Goes on with an unfinished record, after the phases that it has.
  explicit RecordWriter(const RecordReader& unfinished);

  /// What is changed here is written by `finish`.
  RecordHeader& header() { return header_; }

  /// Adds rows to the phase under way.
  template <class Row>
  void append(const std::vector<Row>& rows) {
    if (rows.empty()) return;
    if (block_.table != Row::table) block_ = block_of<Row>();
    put_rows<Row>(block_, rows);
    append_block(block_);
  }
  /// When this returns, the phase is on disk.
  void commit_phase();
  void finish(const IsOutdated& is_outdated = {});

  /// Replaces whatever is at `path` with a finished record that has no phases. Another thread may
  /// be writing a record meanwhile.
  static void write_without_phases(const std::filesystem::path& path, RecordHeader header,
                                   const IsOutdated& is_outdated);
  /// For a process that is ending: its other threads write no record from now on.
  static void shut_out_other_threads();

 private:
  RecordWriter(std::filesystem::path path, RecordHeader header);

  void append_block(const Block& block);
  [[nodiscard]] std::filesystem::path draft_path() const;
  [[nodiscard]] Hdf5File create_draft() const;
  void write_header(Hdf5File& file, bool complete) const;
  void remove_parts() const;
  Hdf5File& part();

  std::filesystem::path path_;
  RecordHeader header_;
  std::int64_t run_id_;  ///< ties parts to their header
  std::int64_t phases_ = 0;
  std::optional<Hdf5File> part_;
  Block block_;  ///< the last batch, whose memory the next one uses
};

}  // namespace crosstalk
