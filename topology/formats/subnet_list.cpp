#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"
#include "topology/formats/formats.hpp"
#include "topology/formats/infiniband.hpp"

// opensm-subnet.lst and ibdiagnet's .lst: a line for each end of each cable. OpenSM's osm_dump.c
// prints all numbers in hexadecimal.
namespace crosstalk {
namespace {

int small_hexadecimal(Scanner& scanner, std::string_view label, std::uint64_t most) {
  scanner.expect(label);
  const std::uint64_t value = scanner.hexadecimal(label);
  if (value > most) throw InputError("{}{:X} is too large", label, value);
  return static_cast<int>(value);
}

std::uint64_t labelled_guid(Scanner& scanner, std::string_view label) {
  scanner.expect(label);
  return scanner.hexadecimal("a GUID");
}

Subnet::End read_listed_end(Scanner& scanner, Subnet& subnet) {
  scanner.expect("{");
  const std::string_view type = scanner.word().substr(0, 2);
  if (type != "SW" && type != "CA" && type != "Rt")
    throw InputError("expected SW, CA or Rt, and found '{}'", type);
  const int port_count = small_hexadecimal(scanner, "Ports:", highest_port);
  const std::uint64_t system_guid = labelled_guid(scanner, "SystemGUID:");
  const std::uint64_t guid = labelled_guid(scanner, "NodeGUID:");
  const std::uint64_t port_guid = labelled_guid(scanner, "PortGUID:");
  scanner.until("{");
  Subnet::Node& node = subnet.node(guid);
  node.kind = type == "SW"   ? Subnet::Kind::network_switch
              : type == "CA" ? Subnet::Kind::adapter
                             : Subnet::Kind::router;
  node.description = scanner.until("} LID");
  node.guid = guid;
  node.system_guid = system_guid;
  node.port_count = port_count;
  node.is_listed = true;
  const int lid = small_hexadecimal(scanner, ":", highest_lid);
  const int port = small_hexadecimal(scanner, "PN:", highest_port);
  scanner.expect("}");
  node.ports[port] = {lid, port_guid};
  return {guid, port};
}

/// `down` gets one end of each cable that is down.
void read_listed_cable(std::string_view line, Subnet& subnet, std::set<Subnet::End>& down) {
  static const std::map<std::string_view, std::string_view> speed_names{
      {"2.5", "SDR"}, {"5", "DDR"},  {"10", "QDR"},  {"FDR10", "FDR10"}, {"14", "FDR"},
      {"25", "EDR"},  {"50", "HDR"}, {"100", "NDR"}, {"200", "XDR"}};
  Scanner scanner(line);
  const Subnet::End own = read_listed_end(scanner, subnet);
  const Subnet::End peer = read_listed_end(scanner, subnet);
  scanner.expect("PHY=");
  const int lanes = scanner.take("??") ? 0 : scanner.number("a link's width", most_lanes);
  scanner.until("LOG=");
  const bool is_down = scanner.word() == "DWN";
  scanner.expect("SPD=");
  const auto speed = speed_names.find(scanner.word());
  if (is_down)
    down.insert(std::min(own, peer));
  else
    subnet.connect(
        own, peer,
        speed == speed_names.end() ? std::nullopt : infiniband_rate(lanes, speed->second));
}

}  // namespace

bool marks_subnet_list(std::string_view line) {
  return line.starts_with('{') && line.find(" SystemGUID:") != std::string_view::npos;
}

Assembly read_subnet_list(TextFiles files, const Parameters& /*parameters*/) {
  Subnet subnet;
  std::set<Subnet::End> down;
  for (const TextFile& file : files)
    for_each_line(file, [&](std::string_view line, int /*number*/) {
      if (!is_aside(line)) read_listed_cable(line, subnet, down);
    });
  Assembly assembly = located(files.front().path, [&] { return subnet.assemble(); });
  if (!down.empty())
    assembly.left_out("cables that are down").links = static_cast<int>(down.size());
  return assembly;
}

}  // namespace crosstalk
