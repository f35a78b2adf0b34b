#include "bench/counters/kernel_counters.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

struct InterfaceCounter {
  std::string_view meaning;
  std::string_view units;
  std::string_view label;  ///< as the kernel's sysfs names it
  std::size_t column;      ///< in `dev`, after the interface's name
};

constexpr auto interface_counters = std::to_array<InterfaceCounter>({
    {"bytes_in", "bytes", "rx_bytes", 0},
    {"bytes_out", "bytes", "tx_bytes", 8},
    {"drops_in", "packets", "rx_dropped", 3},
    {"drops_out", "packets", "tx_dropped", 11},
});

struct ProtocolCounter {
  std::string_view meaning;
  std::string_view units;
  std::string_view file;
  std::string_view section;
  std::string_view label;
};

constexpr auto protocol_counters = std::to_array<ProtocolCounter>({
    {"tcp_retransmits", "segments", "snmp", "Tcp:", "RetransSegs"},
    {"tcp_ecn_echoes", "segments", "netstat", "TcpExt:", "TCPDeliveredCE"},
    {"ecn_marks_in", "packets", "netstat", "IpExt:", "InCEPkts"},
});

/// The words after `head` on each line that begins with it.
std::vector<std::vector<std::string_view>> lines_headed(std::string_view text,
                                                        std::string_view head) {
  std::vector<std::vector<std::string_view>> found;
  for (const auto line : split(text, '\n'))
    if (line.starts_with(head)) found.push_back(words(line.substr(head.size())));
  return found;
}

/// A section is a line of labels, then a line of values.
std::optional<std::int64_t> labelled_value(std::string_view text, const ProtocolCounter& counter) {
  const auto lines = lines_headed(text, counter.section);
  if (lines.size() != 2) return std::nullopt;
  for (std::size_t i = 0; i < std::min(lines[0].size(), lines[1].size()); ++i)
    if (lines[0][i] == counter.label) return to_integer(lines[1][i]);
  return std::nullopt;
}

}  // namespace

InterfaceCounters::InterfaceCounters(std::vector<NicPort> nics, const std::filesystem::path& folder)
    : nics_(std::move(nics)), file_(folder / "dev") {
  const Values values = InterfaceCounters::read();
  for (const NicPort& nic : nics_)
    for (const InterfaceCounter& counter : interface_counters) {
      const bool is_there = values[rows().size()].has_value();
      CounterRow& row = add_row({.nic = nic.name,
                                 .meaning = std::string(counter.meaning),
                                 .source = fmt::format("{} {}", file_.string(), counter.label),
                                 .units = std::string(counter.units),
                                 .rdma_port = nic.rdma_port});
      if (is_there) continue;
      row.absent_because = nic.name == nic.rdma_device ? "the RDMA port has no network interface"
                                                       : row.source + " cannot be read";
    }
}

CounterSet::Values InterfaceCounters::read() const {
  Values values;
  const std::string interfaces = read_system_file(file_).value_or("");
  for (const NicPort& nic : nics_) {
    const auto lines = lines_headed(interfaces, nic.name + ':');
    for (const InterfaceCounter& counter : interface_counters) {
      const bool is_there =
          nic.has_interface() && !lines.empty() && counter.column < lines[0].size();
      values.push_back(is_there ? whole_value(to_integer(lines[0][counter.column])) : std::nullopt);
    }
  }
  return values;
}

ProtocolCounters::ProtocolCounters(std::filesystem::path folder) : folder_(std::move(folder)) {
  const Values values = ProtocolCounters::read();
  for (const ProtocolCounter& counter : protocol_counters) {
    const bool is_there = values[rows().size()].has_value();
    CounterRow& row = add_row({.meaning = std::string(counter.meaning),
                               .source = fmt::format("{} {}{}", (folder_ / counter.file).string(),
                                                     counter.section, counter.label),
                               .units = std::string(counter.units)});
    if (!is_there) row.absent_because = row.source + " cannot be read";
  }
}

CounterSet::Values ProtocolCounters::read() const {
  Values values;
  std::string_view file;
  std::string text;
  for (const ProtocolCounter& counter : protocol_counters) {
    if (std::exchange(file, counter.file) != counter.file)
      text = read_system_file(folder_ / file).value_or("");
    values.push_back(whole_value(labelled_value(text, counter)));
  }
  return values;
}

}  // namespace crosstalk
