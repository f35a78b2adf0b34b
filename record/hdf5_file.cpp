#include "record/hdf5_file.hpp"

#include <map>

#include "core/blocking_call.hpp"
#include "core/parallel.hpp"
#include "record/dataset.hpp"

namespace crosstalk {
namespace {

using hdf5::Dataset;
using hdf5::Handle;

void run_tasks(const hdf5::Tasks& tasks) {
  for_each_in_parallel(tasks.size(), [&](std::size_t task) { tasks[task](); });
}

}  // namespace

struct Hdf5File::Open {
  hdf5::Checker check;
  Handle file;
  /// Those being written stay open, so that a chunk is compressed once however many appends fill
  /// it.
  std::map<std::string, Dataset> written;

  [[nodiscard]] bool has_link(const std::string& name) const {
    if (check(H5Lexists(file, name.c_str(), H5P_DEFAULT)) == 0) return false;
    H5L_info_t link;
    check(H5Lget_info(file, name.c_str(), &link, H5P_DEFAULT));
    if (link.type != H5L_TYPE_HARD) check.fail(name + " is a link to somewhere else");
    return true;
  }

  /// Each with its place among the block's columns. They are all of one length.
  [[nodiscard]] std::map<std::size_t, Dataset> open_table(const Block& block) const {
    std::map<std::size_t, Dataset> datasets;
    if (!has_link(block.table)) {
      if (!block.may_be_absent) check.fail("it has no table /" + block.table);
      return datasets;
    }
    for (std::size_t place = 0; place < block.columns.size(); ++place) {
      const std::string path = block.path_of(block.columns[place]);
      const bool is_mask = path.ends_with("_valid");
      if (!has_link(path)) {
        if (is_mask ? datasets.contains(place - 1) : !block.columns[place].may_be_absent)
          check.fail(path + " is missing");
        continue;
      }
      if (is_mask && !datasets.contains(place - 1)) continue;
      const Dataset& added = datasets.try_emplace(place, check, file, path).first->second;
      if (added.rows() != datasets.begin()->second.rows())
        check.fail(path + " is not as long as the other columns");
    }
    return datasets;
  }

  void write(const hdf5::Tasks& tasks) {
    run_tasks(tasks);
    for (auto& entry : written) entry.second.write_packed();
  }
};

Hdf5File::Hdf5File(const std::filesystem::path& path, Mode mode)
    : open_(std::make_unique<Open>(Open{{path.string(), mode == Mode::create}, Handle()})) {
  hdf5::configure_library();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_sec2(access);  // whose handle is a descriptor
#if H5_VERSION_GE(1, 10, 7)
  // Cluster file systems often refuse locks, and no file is opened while it is being written.
  H5Pset_file_locking(access, false, true);
#endif
  // From this version on, all metadata but the strings' heap has checksums. Chunks have zlib's.
  if (mode == Mode::create) H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
  const BlockingCall call(CallInto::files, "opening " + path.string());
  open_->file = Handle(open_->check(
      mode == Mode::read ? H5Fopen(path.c_str(), H5F_ACC_RDONLY, access)
                         : H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access)));
}

Hdf5File::Hdf5File(Hdf5File&&) noexcept = default;
Hdf5File& Hdf5File::operator=(Hdf5File&&) noexcept = default;
Hdf5File::~Hdf5File() = default;

void Hdf5File::refuse_as_damaged(const std::string& cause) const { open_->check.fail(cause); }

void Hdf5File::set_attribute(const std::string& name, std::int64_t value) {
  hdf5::set_attribute(open_->check, open_->file, name, H5T_NATIVE_INT64, &value);
}

void Hdf5File::append(const Block& block) {
  const BlockingCall call(CallInto::files, "writing " + open_->check.path());
  hdf5::Tasks tasks;
  for (const Block::Column& column : block.columns) {
    const std::string path = block.path_of(column);
    open_->written.try_emplace(path, open_->check, open_->file, path, column)
        .first->second.append(column.values, tasks);
  }
  open_->write(tasks);
}

void Hdf5File::close() {
  hsize_t size = 0;
  H5Fget_filesize(open_->file, &size);
  const BlockingCall call(CallInto::files, "closing " + open_->check.path(), size);
  hdf5::Tasks tasks;
  for (auto& entry : open_->written) entry.second.end(tasks);
  open_->write(tasks);
  open_->written.clear();
  open_->check(H5Fflush(open_->file, H5F_SCOPE_GLOBAL));
  open_->check(H5Fclose(open_->file.release()));
}

std::optional<std::int64_t> Hdf5File::attribute(const std::string& name) const {
  return hdf5::whole_attribute(open_->check, open_->file, name);
}

void Hdf5File::scan(Block block, const std::function<void(Block&)>& visit) const {
  constexpr std::size_t rows_per_block = 1 << 17;
  std::map<std::size_t, Dataset> datasets = open_->open_table(block);
  const std::size_t total = datasets.empty() ? 0 : datasets.begin()->second.rows();
  for (std::size_t first = 0; first < total; first += rows_per_block) {
    block.resize(std::min(rows_per_block, total - first));
    hdf5::Tasks tasks;
    for (auto& [place, dataset] : datasets) {
      const BlockingCall call(CallInto::files, "reading " + open_->check.path());
      dataset.read(first, block.columns[place].values, tasks);
    }
    run_tasks(tasks);
    visit(block);
  }
}

}  // namespace crosstalk
