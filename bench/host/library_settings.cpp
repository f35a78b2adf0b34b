#include "bench/host/library_settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr std::string_view nccl_prefix = "NCCL_";
/// Of Open MPI's, only those of the parts that move data: the launcher's differ from rank to rank.
constexpr std::string_view setting_prefixes =
    "NCCL_ UCX_ FI_ MPIR_CVAR_ OMPI_MCA_pml OMPI_MCA_btl OMPI_MCA_mtl OMPI_MCA_coll";
/// Module files and container images say with these where a library is installed.
constexpr std::string_view installation_suffixes = "_HOME _ROOT _DIR _VERSION";

/// Settings go into records and reports.
bool may_be_secret(std::string_view name) {
  return !name.ends_with("_PKEY") && contains_any(lower(name), "key token secret passw");
}

bool is_setting(std::string_view name) {
  if (may_be_secret(name)) return false;
  return std::ranges::any_of(words(setting_prefixes),
                             [&](std::string_view prefix) { return name.starts_with(prefix); }) &&
         std::ranges::none_of(words(installation_suffixes),
                              [&](std::string_view suffix) { return name.ends_with(suffix); });
}

/// The first value stands. NCCL does not trim a name, so it ignores `NAME = VALUE`.
void add_setting(LibrarySettings& settings, std::string_view line) {
  const std::size_t equals = line.find('=');
  if (equals != std::string_view::npos && is_setting(line.substr(0, equals)) &&
      line.find(' ') > equals)
    settings.values.emplace(line.substr(0, equals), line.substr(equals + 1));
}

}  // namespace

std::optional<int> LibrarySettings::number(const std::string& name, int most) const {
  const auto found = values.find(name);
  if (found == values.end() || found->second.empty()) return std::nullopt;
  const char* text = found->second.c_str();
  char* end = nullptr;
  const long long value = std::strtoll(text, &end, 0);
  if (end == text || value < -1 || value > most)
    throw InputError(
        "{} is '{}', and must be a number from 0 to {}; correct it in the environment or in "
        "nccl.conf",
        name, text, most);
  return value < 0 ? std::nullopt : std::optional(static_cast<int>(value));
}

bool LibrarySettings::nccl_may_use(const std::string& device, int port) const {
  const auto found = values.find("NCCL_IB_HCA");
  if (found == values.end()) return true;
  std::string_view list = found->second;
  const auto take = [&](char mark) {
    const bool is_there = list.starts_with(mark);
    if (is_there) list.remove_prefix(1);
    return is_there;
  };
  const bool excludes = take('^');
  const bool is_exact = take('=');
  const auto names_it = [&](std::string_view entry) {
    const auto parts = split(entry, ':');
    return !parts[0].empty() && (is_exact ? device == parts[0] : device.starts_with(parts[0])) &&
           (parts.size() == 1 || to_integer(parts[1]).value_or(port) == port);
  };
  return (list.empty() || std::ranges::any_of(split(list, ','), names_it)) != excludes;
}

std::map<std::string, std::string> LibrarySettings::of_nccl() const {
  auto own = values;
  std::erase_if(own, [](const auto& entry) { return !entry.first.starts_with(nccl_prefix); });
  return own;
}

LibrarySettings read_library_settings(const std::filesystem::path& site_file) {
  LibrarySettings settings;
  for (char** entry = environ; *entry != nullptr; ++entry) add_setting(settings, *entry);
  const std::filesystem::path user_file =
      environment_value("NCCL_CONF_FILE")
          .value_or(environment_value("HOME").value_or("") + "/.nccl.conf");
  for (const std::filesystem::path& file : {user_file, site_file}) {
    const std::string text = read_system_file(file).value_or("");
    for (const auto line : split(text, '\n'))
      if (line.starts_with(nccl_prefix)) add_setting(settings, line);
  }
  return settings;
}

}  // namespace crosstalk
