#include "record/hdf5_calls.hpp"

#include "core/error.hpp"

namespace crosstalk::hdf5 {
namespace {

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

}  // namespace

void Checker::fail_with_last_cause() const { fail(last_failure()); }

void Checker::fail(const std::string& cause) const {
  if (is_writing_) throw RunError("cannot write {}: {}", path_, cause);
  throw InputError("{} is damaged or is not a Crosstalk record: {}; if it is a copy, copy it again",
                   path_, cause);
}

void configure_library() {
  // After a failed write, HDF5's exit handler crashes on the file that it could not close.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // A record may come from a stranger, and needs only the built-in filters.
  H5PLset_loading_state(0);
}

void set_attribute(const Checker& check, hid_t object, const std::string& name, hid_t type,
                   const void* value) {
  const Handle scalar(H5Screate(H5S_SCALAR));
  const Handle attribute(
      check(H5Acreate2(object, name.c_str(), type, scalar, H5P_DEFAULT, H5P_DEFAULT)));
  check(H5Awrite(attribute, type, value));
}

std::optional<std::int64_t> whole_attribute(const Checker& check, hid_t object,
                                            const std::string& name) {
  if (check(H5Aexists(object, name.c_str())) == 0) return std::nullopt;
  const Handle attribute(check(H5Aopen(object, name.c_str(), H5P_DEFAULT)));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1)
    check.fail(name + " is not one number");
  std::int64_t value = 0;
  check(H5Aread(attribute, H5T_NATIVE_INT64, &value));
  return value;
}

}  // namespace crosstalk::hdf5
