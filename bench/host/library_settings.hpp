#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace crosstalk {

/// What NCCL, UCX, libfabric and MPI are told on one host, by the variables' names.
struct LibrarySettings {
  std::map<std::string, std::string> values;

  /// Refuses anything but a number from 0 to `most`. As in NCCL it may be hexadecimal, and -1
  /// means that there is none.
  [[nodiscard]] std::optional<int> number(const std::string& name, int most) const;
  /// Whether NCCL_IB_HCA lets NCCL use a port.
  [[nodiscard]] bool nccl_may_use(const std::string& device, int port) const;
  [[nodiscard]] std::map<std::string, std::string> of_nccl() const;

  void serialize(auto& archive) { archive(values); }
};

/// The environment's, and for NCCL also those of NCCL_CONF_FILE or else ~/.nccl.conf, and then of
/// `site_file`.
LibrarySettings read_library_settings(const std::filesystem::path& site_file = "/etc/nccl.conf");

}  // namespace crosstalk
