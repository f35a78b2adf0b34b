#include "topology/formats/fabric_source.hpp"

#include <algorithm>
#include <array>

#include "core/csv.hpp"
#include "core/lists.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "topology/formats/fabric_supply.hpp"
#include "topology/formats/formats.hpp"
#include "topology/generators/generators.hpp"

namespace crosstalk {
namespace {

struct Format {
  std::string_view name;
  bool (*marks)(std::string_view line);
  Assembly (*read)(TextFiles, const Parameters&);  ///< none for forwarding tables
  std::string_view keys;                           ///< beyond those that every format takes
  bool is_discovered = false;
};
constexpr auto formats = std::to_array<Format>({
    {"ibnetdiscover", marks_ibnetdiscover, read_ibnetdiscover, "", true},
    {"ibnetdiscover -p", marks_ibnetdiscover_ports, read_ibnetdiscover_ports, "", true},
    {"iblinkinfo", marks_iblinkinfo, read_iblinkinfo, "", true},
    {"subnet-list", marks_subnet_list, read_subnet_list, "", true},
    {"forwarding tables", marks_forwarding_tables, nullptr, ""},
    {"slurm", marks_slurm, read_slurm, "nics cables"},
    {"slurm-yaml", marks_slurm_yaml, read_slurm_yaml, "nics cables topology"},
    {"ptm", marks_dot, read_dot, "hosts switches"},
    {"lldp", marks_lldp, read_lldp, "hosts switches", true},
    {"lldp-text", marks_lldp_text, read_lldp_text, "hosts switches", true},
    {"toml", marks_toml, read_toml, ""},
    {"csv", marks_cabling_csv, read_cabling_csv, "hosts switches"},
    {"host-rows", marks_host_rows, read_host_rows, "nics cables"},
});
constexpr std::string_view common_keys =
    "rate uplink scale radix in-host forwarding devices without format";

/// The first line that marks a format decides. Titles and error messages may come before it.
const Format& format_of(const TextFile& file, const Format* stated) {
  constexpr int most_tried = 5000;
  constexpr std::size_t longest_tried = 2000;
  const Format* found = nullptr;
  int tried = 0;
  for_each_line(file, [&](std::string_view line, int /*number*/) {
    if (found != nullptr || is_comment(line) || ++tried > most_tried) return;
    for (const Format& format : formats)
      if (found == nullptr && format.marks(line.substr(0, longest_tried))) found = &format;
  });
  if (stated != nullptr && tried > 0 && (found == nullptr || found->read != nullptr)) {
    // A tool's reader passes over all that comes before the first line that it knows.
    if (stated->is_discovered && std::ranges::none_of(split(file.text, '\n'), stated->marks))
      throw InputError("{}: no line is in the format {}", file.path, stated->name);
    return *stated;
  }
  if (found != nullptr) return *found;
  throw InputError(
      "{}:1: {}; a fabric file is the output of ibnetdiscover, iblinkinfo, `scontrol show "
      "topology` or lldpctl, an opensm-subnet.lst, a topology.conf, .yaml or .dot, Crosstalk's "
      "TOML, or a CSV with the header from,from_port,to,to_port or host,leaf,pod",
      file.path, tried == 0 ? "the file is empty" : "the format is not known");
}

/// A dump that was copied from a terminal or a ticket has prompts or fences around it.
TextFile without_prompts(const std::string& path, const ReadFabricFile& read) {
  TextFile file{path, read(path), read};
  for (const auto line : split(file.text, '\n'))
    if (host_of_prompt(line) || line.starts_with("```"))
      std::fill_n(file.text.begin() + (line.data() - file.text.data()), line.size(), ' ');
  return file;
}

const Format* stated_format(std::string_view description) {
  const auto parts = split_assignments(description);
  for (const auto part : std::span(parts).subspan(1))
    if (const Assignment given = parse_assignment(part); lower(given.key) == "format")
      return &find_named(formats, "format", given.value);
  return nullptr;
}

/// A path is tried whole before it is taken for a list.
std::vector<TextFile> read_files(const std::string& list, const ReadFabricFile& read) {
  try {
    return {without_prompts(list, read)};
  } catch (const InputError& error) {
    if (list.find_first_of("/.,[") == std::string::npos)
      throw InputError(
          "{}; give a file, or a generator such as fat-tree:hosts=8,leaves=2,spines=4,rate=200Mbps",
          error.what());
    if (list.find_first_of(",[") == std::string::npos) throw;
  }
  std::vector<TextFile> files;
  for (const std::string& path : parse_host_list(list))
    files.push_back(without_prompts(path, read));
  return files;
}

struct SortedFiles {
  const Format* format = nullptr;
  std::vector<TextFile> topology;
  std::vector<TextFile> tables;
};

SortedFiles sort_files(std::vector<TextFile> files, const Format* stated) {
  SortedFiles sorted;
  for (TextFile& file : files) {
    const Format& format = format_of(file, stated);
    if (format.read == nullptr) {
      sorted.tables.push_back(std::move(file));
      continue;
    }
    if (sorted.format != nullptr && sorted.format != &format)
      throw InputError("{} is {} and {} is {}; a fabric's files must have one format",
                       sorted.topology.front().path, sorted.format->name, file.path, format.name);
    sorted.format = &format;
    sorted.topology.push_back(std::move(file));
  }
  if (sorted.format == nullptr)
    throw InputError(
        "{0} has forwarding tables and no cables; give both, as in ibnetdiscover.txt,{0}",
        sorted.tables.front().path);
  return sorted;
}

Fabric fabric_from_files(std::string_view description, const ReadFabricFile& read) {
  const std::string list(split_assignments(description).front());
  const std::string_view settings = trim(trim(description).substr(list.size()));
  const SortedFiles files = sort_files(read_files(list, read), stated_format(description));

  std::vector<std::string> keys;
  for (const std::string_view some : {common_keys, files.format->keys})
    for (const auto key : words(some)) keys.emplace_back(key);
  const Parameters parameters =
      located(list, [&] { return Parameters(settings.substr(settings.empty() ? 0 : 1), keys); });
  Assembly assembly = files.format->read(files.topology, parameters);
  Fabric fabric = located(list, [&] {
    if (parameters.has("without"))
      parameters.get("without", [&](std::string_view text) {
        assembly.leave_out_named(parse_host_list(text));
      });
    if (parameters.has("devices"))
      parameters.get("devices",
                     [&](std::string_view text) { assembly.keep_devices(parse_host_list(text)); });
    return std::move(assembly).finish();
  });
  fabric.format = files.format->name;
  fabric.is_discovered = files.format->is_discovered;
  if (!files.tables.empty()) read_forwarding_tables(files.tables, fabric);
  located(list, [&] {
    supply_missing(fabric, parameters);
    review(fabric);
  });
  return fabric;
}

}  // namespace

Fabric load_fabric(std::string_view description, const ReadFabricFile& read) {
  Fabric fabric = names_generator(description) ? generate_fabric(description)
                                               : fabric_from_files(description, read);
  log_verbose("loaded fabric: format {}, hosts {}, NICs {}, switches {}, links {}", fabric.format,
              fabric.hosts.size(), fabric.nics.size(), fabric.switches.size(), fabric.links.size());
  return fabric;
}

}  // namespace crosstalk
