#include "record/hdf5_file.hpp"

#include <hdf5.h>

#include <map>

#include "core/error.hpp"

namespace crosstalk {
namespace {

/// Owns any HDF5 identifier.
class Handle {
 public:
  explicit Handle(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor): for the C calls
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

void configure_library() {
  // After a failed write, HDF5's exit handler crashes on the file that it could not close.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // A record may come from a stranger, and needs only the built-in filters.
  H5PLset_loading_state(0);
}

/// The innermost cause of the last failure.
std::string last_failure() {
  std::string cause = "HDF5 gave no reason";
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  constexpr std::string_view system_cause = "error message = '";
  if (const auto found = cause.find(system_cause); found != std::string::npos) {
    cause.erase(0, found + system_cause.size());
    return cause.substr(0, cause.find('\''));
  }
  return cause.substr(0, cause.find(": eof"));
}

template <class Value>
Handle type_of() {
  if constexpr (std::is_same_v<Value, std::uint8_t>) return Handle(H5Tcopy(H5T_NATIVE_UINT8));
  if constexpr (std::is_same_v<Value, std::int32_t>) return Handle(H5Tcopy(H5T_NATIVE_INT32));
  if constexpr (std::is_same_v<Value, std::int64_t>) return Handle(H5Tcopy(H5T_NATIVE_INT64));
  if constexpr (std::is_same_v<Value, double>) return Handle(H5Tcopy(H5T_NATIVE_DOUBLE));
  Handle text(H5Tcopy(H5T_C_S1));
  H5Tset_size(text, H5T_VARIABLE);
  H5Tset_cset(text, H5T_CSET_UTF8);
  return text;
}

/// Some rows of a dataset, and the matching shape in memory.
struct Selection {
  Handle in_file;
  Handle in_memory;

  Selection(hid_t dataset, hsize_t first, hsize_t count)
      : in_file(H5Dget_space(dataset)), in_memory(H5Screate_simple(1, &count, nullptr)) {
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, nullptr, &count, nullptr);
  }
};

}  // namespace

class Hdf5File::Open {
 public:
  Open(const std::filesystem::path& path, Mode mode) : path_(path.string()), mode_(mode) {
    configure_library();
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 10, 7)
    // Cluster file systems often refuse locks, and no file is opened while it is being written.
    H5Pset_file_locking(access, false, true);
#endif
    file_ = Handle(check(mode == Mode::read
                             ? H5Fopen(path.c_str(), H5F_ACC_RDONLY, access)
                             : H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access)));
  }

  template <class Status>
  Status check(Status status) const {
    if (status < 0) fail(last_failure());
    return status;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    if (mode_ == Mode::create) throw RunError("cannot write {}: {}", path_, cause);
    throw InputError(
        "{} is damaged or is not a Crosstalk record: {}; if it is a copy, copy it again", path_,
        cause);
  }

  [[nodiscard]] hid_t file() const { return file_; }

  void close() {
    datasets_.clear();
    check(H5Fflush(file_, H5F_SCOPE_GLOBAL));
    check(H5Fclose(file_.release()));
  }

  void set_attribute(hid_t object, const std::string& name, hid_t type, const void* value) const {
    const Handle scalar(H5Screate(H5S_SCALAR));
    const Handle attribute(
        check(H5Acreate2(object, name.c_str(), type, scalar, H5P_DEFAULT, H5P_DEFAULT)));
    check(H5Awrite(attribute, type, value));
  }

  /// Datasets stay open, so that a chunk is compressed once however many appends fill it.
  std::optional<hid_t> find(const std::string& column) {
    if (const auto open = datasets_.find(column); open != datasets_.end()) return open->second;
    if (!has_link(column.substr(0, column.find('/'))) || !has_link(column)) return std::nullopt;
    Handle dataset(check(H5Dopen2(file_, column.c_str(), H5P_DEFAULT)));
    const Handle layout(check(H5Dget_create_plist(dataset)));
    if (H5Pget_layout(layout) == H5D_VIRTUAL || H5Pget_external_count(layout) != 0)
      fail(column + " keeps its data in another file");
    return datasets_[column] = std::move(dataset);
  }

  hid_t create(const std::string& column, const std::string& units, hid_t type) {
    constexpr hsize_t rows_per_chunk = 16384;
    constexpr hsize_t empty = 0;
    constexpr hsize_t unlimited = H5S_UNLIMITED;
    const Handle space(H5Screate_simple(1, &empty, &unlimited));
    const Handle links(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(links, 1);
    const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
    const bool is_text = H5Tget_class(type) == H5T_STRING;
    const hsize_t chunk = is_text ? rows_per_chunk / 16 : rows_per_chunk;
    H5Pset_chunk(layout, 1, &chunk);
    if (!is_text) H5Pset_shuffle(layout);
    H5Pset_deflate(layout, 1);
    Handle dataset(
        check(H5Dcreate2(file_, column.c_str(), type, space, links, layout, H5P_DEFAULT)));
    const char* text = units.c_str();
    set_attribute(dataset, "units", type_of<std::string>(), static_cast<const void*>(&text));
    return datasets_[column] = std::move(dataset);
  }

  [[nodiscard]] hsize_t length(hid_t dataset) const {
    const Handle space(check(H5Dget_space(dataset)));
    if (H5Sget_simple_extent_ndims(space) != 1) fail("a column is not one-dimensional");
    return check(H5Sget_simple_extent_npoints(space));
  }

 private:
  [[nodiscard]] bool has_link(const std::string& name) const {
    if (check(H5Lexists(file_, name.c_str(), H5P_DEFAULT)) == 0) return false;
    H5L_info_t link;
    check(H5Lget_info(file_, name.c_str(), &link, H5P_DEFAULT));
    if (link.type != H5L_TYPE_HARD) fail(name + " is a link to somewhere else");
    return true;
  }

  std::string path_;
  Mode mode_;
  Handle file_;
  std::map<std::string, Handle> datasets_;
};

Hdf5File::Hdf5File(const std::filesystem::path& path, Mode mode)
    : open_(std::make_unique<Open>(path, mode)) {}
Hdf5File::Hdf5File(Hdf5File&&) noexcept = default;
Hdf5File& Hdf5File::operator=(Hdf5File&&) noexcept = default;
Hdf5File::~Hdf5File() = default;

void Hdf5File::close() { open_->close(); }

void Hdf5File::refuse_as_damaged(const std::string& cause) const { open_->fail(cause); }

void Hdf5File::set_attribute(const std::string& name, std::int64_t value) {
  open_->set_attribute(open_->file(), name, H5T_NATIVE_INT64, &value);
}

std::optional<std::int64_t> Hdf5File::attribute(const std::string& name) const {
  if (open_->check(H5Aexists(open_->file(), name.c_str())) == 0) return std::nullopt;
  const Handle attribute(open_->check(H5Aopen(open_->file(), name.c_str(), H5P_DEFAULT)));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1)
    open_->fail(name + " is not one number");
  std::int64_t value = 0;
  open_->check(H5Aread(attribute, H5T_NATIVE_INT64, &value));
  return value;
}

std::optional<std::size_t> Hdf5File::length(const std::string& column) const {
  const auto dataset = open_->find(column);
  if (!dataset) return std::nullopt;
  return open_->length(*dataset);
}

void Hdf5File::append(const std::string& column, const std::string& units,
                      const ColumnValues& values) {
  const auto write = [&]<class Value>(const std::vector<Value>& rows) {
    const Handle type = type_of<Value>();
    const auto existing = open_->find(column);
    const hid_t dataset = existing ? *existing : open_->create(column, units, type);
    if (rows.empty()) return;
    const hsize_t first = open_->length(dataset);
    const hsize_t total = first + rows.size();
    open_->check(H5Dset_extent(dataset, &total));

    const void* data = rows.data();
    std::vector<const char*> texts;
    if constexpr (std::is_same_v<Value, std::string>) {
      for (const std::string& text : rows) texts.push_back(text.c_str());
      data = static_cast<const void*>(texts.data());
    }
    const Selection added(dataset, first, rows.size());
    open_->check(H5Dwrite(dataset, type, added.in_memory, added.in_file, H5P_DEFAULT, data));
  };
  std::visit(write, values);
}

void Hdf5File::read(const std::string& column, std::size_t first, ColumnValues& values) const {
  const auto fill = [&]<class Value>(std::vector<Value>& rows) {
    const auto dataset = open_->find(column);
    if (!dataset || open_->length(*dataset) < first + rows.size())
      open_->fail(column + " is missing or short");
    const Selection wanted(*dataset, first, rows.size());
    const auto read_into = [&](void* data) {
      open_->check(
          H5Dread(*dataset, type_of<Value>(), wanted.in_memory, wanted.in_file, H5P_DEFAULT, data));
    };
    if constexpr (std::is_same_v<Value, std::string>) {
      std::vector<char*> texts(rows.size());
      read_into(static_cast<void*>(texts.data()));
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (texts[i] != nullptr) rows[i] = texts[i];
        H5free_memory(texts[i]);
      }
    } else {
      read_into(rows.data());
    }
  };
  std::visit(fill, values);
}

}  // namespace crosstalk
