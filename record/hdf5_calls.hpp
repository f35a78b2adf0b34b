#pragma once

#include <hdf5.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

// What makes HDF5's C calls safe to use. Only this folder's sources include it.
namespace crosstalk::hdf5 {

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

/// Turns a failed call into an error that names the file.
class Checker {
 public:
  Checker(std::string path, bool is_writing) : path_(std::move(path)), is_writing_(is_writing) {}

  template <class Status>
  Status operator()(Status status) const {
    if (status < 0) fail_with_last_cause();
    return status;
  }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  [[noreturn]] void fail_with_last_cause() const;

  std::string path_;
  bool is_writing_;
};

void configure_library();
void set_attribute(const Checker& check, hid_t object, const std::string& name, hid_t type,
                   const void* value);
std::optional<std::int64_t> whole_attribute(const Checker& check, hid_t object,
                                            const std::string& name);

}  // namespace crosstalk::hdf5
