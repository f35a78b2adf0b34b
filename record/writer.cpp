#include "record/writer.hpp"

#include <mutex>
#include <random>

#include "core/blocking_call.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

/// HDF5 is often built for one thread.
std::recursive_mutex writing;

std::int64_t new_run_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::int64_t>()(device);
}

std::vector<Block> phase_tables() {
  return std::apply([]<class... Row>(const Row&...) { return std::vector{block_of<Row>()...}; },
                    PhaseTables{});
}

}  // namespace

RecordWriter::RecordWriter(fs::path path, RecordHeader header)
    : path_(std::move(path)), header_(std::move(header)), run_id_(new_run_id()) {}

RecordWriter::RecordWriter(fs::path path, RecordHeader header, Existing existing)
    : RecordWriter(std::move(path), std::move(header)) {
  const std::scoped_lock lock(writing);
  check_output_path(path_, existing);
  std::error_code error;
  const bool is_new = fs::create_directory(parts_folder(path_), error);
  if (error)
    throw InputError("cannot write {}: {}; choose an output in a folder that you can write to",
                     path_.string(), error.message());
  if (!is_new && existing == Existing::keep)
    throw InputError(
        "{} may hold another run's phases; choose another output, or pass --force to "
        "replace it",
        parts_folder(path_).string());
  try {
    Hdf5File file = create_draft();
    write_header(file, false);
    file.close();
    publish_file(draft_path(), path_, existing);
  } catch (const Error& failure) {
    fs::remove(draft_path(), error);
    fs::remove(parts_folder(path_), error);
    throw InputError("{}", failure.what());
  }
  remove_parts();
}

RecordWriter::RecordWriter(const RecordReader& unfinished)
    : path_(unfinished.path()),
      header_(unfinished.header()),
      run_id_(unfinished.run_id()),
      phases_(unfinished.parts()) {
  std::error_code ignored;
  fs::create_directory(parts_folder(path_), ignored);
}

fs::path RecordWriter::draft_path() const { return parts_folder(path_) / "draft"; }

Hdf5File RecordWriter::create_draft() const {
  // A draft left by a killed run may be a second name of that run's record.
  const BlockingCall call(CallInto::files, "creating " + draft_path().string());
  std::error_code ignored;
  fs::remove(draft_path(), ignored);
  Hdf5File file(draft_path(), Hdf5File::Mode::create);
  file.set_attribute("format_version", format_version);
  file.set_attribute("run_id", run_id_);
  for (const Block& table : phase_tables())
    if (!table.may_be_absent) file.append(table);
  return file;
}

void RecordWriter::write_header(Hdf5File& file, bool complete) const {
  file.set_attribute("complete", complete ? 1 : 0);
  file.set_attribute("planned_phases", header_.planned_phases);
  file.set_attribute("emulated", header_.emulated ? 1 : 0);
  RecordHeader::for_each_table(header_, [&]<class Row>(const std::vector<Row>& rows) {
    // An empty column still takes about a kilobyte. Scripts may count on /pairs being there.
    constexpr bool is_optional = table_detail::may_be_absent<Row> && !std::is_same_v<Row, PairRow>;
    if (!is_optional || !rows.empty()) file.append(block_of<Row>(rows));
  });
}

void RecordWriter::remove_parts() const {
  std::error_code ignored;
  for (std::int64_t phase = 0;; ++phase) {
    const BlockingCall call(CallInto::files, "removing " + part_path(path_, phase).string());
    if (!fs::remove(part_path(path_, phase), ignored)) return;
  }
}

Hdf5File& RecordWriter::part() {
  if (!part_) part_ = create_draft();
  return *part_;
}

void RecordWriter::append_block(const Block& block) {
  const std::scoped_lock lock(writing);
  part().append(block);
}

void RecordWriter::write_without_phases(const fs::path& path, RecordHeader header,
                                        const IsOutdated& is_outdated) {
  const std::scoped_lock lock(writing);
  header.planned_phases = 0;
  std::error_code ignored;
  fs::create_directory(parts_folder(path), ignored);
  RecordWriter(path, std::move(header)).finish(is_outdated);
}

void RecordWriter::shut_out_other_threads() { writing.lock(); }

void RecordWriter::commit_phase() {
  const std::scoped_lock lock(writing);
  part().close();
  part_.reset();
  publish_file(draft_path(), part_path(path_, phases_++), Existing::replace);
}

void RecordWriter::finish(const IsOutdated& is_outdated) {
  const std::scoped_lock lock(writing);
  Hdf5File merged = create_draft();
  write_header(merged, true);
  const std::vector<Block> tables = phase_tables();
  for (const Block& table : tables) merged.append(table);
  for (std::int64_t phase = 0; phase < phases_; ++phase) {
    const Hdf5File part(part_path(path_, phase), Hdf5File::Mode::read);
    for (const Block& table : tables)
      part.scan(table, [&](const Block& block) { merged.append(block); });
  }
  merged.close();
  publish_file(draft_path(), path_, Existing::replace, is_outdated);
  remove_parts();
  std::error_code ignored;
  fs::remove(parts_folder(path_), ignored);
}

}  // namespace crosstalk
