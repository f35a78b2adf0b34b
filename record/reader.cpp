#include "record/reader.hpp"

#include <unistd.h>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;

Hdf5File open_record(const fs::path& path) {
  if (::access(path.c_str(), R_OK) != 0)
    throw InputError("cannot read {}: {}", path.string(), errno_text());
  if (!fs::is_regular_file(path))
    throw InputError("{} is not a file; pass the .h5 file that `crosstalk run` wrote",
                     path.string());
  return {path, Hdf5File::Mode::read};
}

}  // namespace

RecordReader::RecordReader(fs::path path) : path_(std::move(path)), file_(open_record(path_)) {
  const std::int64_t version = file_.attribute("format_version").value_or(0);
  require(version > 0, "it has no format_version");
  if (version > format_version)
    throw InputError(
        "{} has format version {}, and this program reads up to {}; use a newer "
        "Crosstalk",
        path_.string(), version, format_version);
  const auto complete = file_.attribute("complete");
  if (!complete)
    throw InputError("{} is one phase of a record; pass the record's own name, without .parts",
                     path_.string());
  complete_ = *complete != 0;
  header_.planned_phases = file_.attribute("planned_phases").value_or(0);
  header_.emulated = file_.attribute("emulated").value_or(0) != 0;
  RecordHeader::for_each_table(header_, [&]<class Row>(std::vector<Row>& table) {
    file_.scan(block_of<Row>(), [&](Block& block) { take_rows(block, table); });
  });
  if (!complete_) parts_ = count_parts();
  log_verbose("opened {}: format {}, {}; {}, {}, {}", path_.string(), version,
              complete_ ? "complete"
                        : fmt::format("unfinished, with {} of {} phases in {}", parts_,
                                      header_.planned_phases, parts_folder(path_).string()),
              counted(std::ssize(header_.ranks), "rank"), counted(std::ssize(header_.arms), "arm"),
              counted(std::ssize(header_.counters), "counter"));
}

void RecordReader::scan_blocks(const Block& table, const std::function<void(Block&)>& visit) const {
  file_.scan(table, visit);
  for (std::int64_t phase = 0; phase < parts_; ++phase)
    Hdf5File(part_path(path_, phase), Hdf5File::Mode::read).scan(table, visit);
}

std::int64_t RecordReader::count_parts() const {
  std::int64_t parts = 0;
  // A part with another id was left by the run that --force replaced.
  while (fs::exists(part_path(path_, parts)) &&
         open_record(part_path(path_, parts)).attribute("run_id") == file_.attribute("run_id"))
    ++parts;
  return parts;
}

}  // namespace crosstalk
