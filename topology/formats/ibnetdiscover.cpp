#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "topology/formats/formats.hpp"
#include "topology/formats/infiniband.hpp"

namespace crosstalk {
namespace {

using Kind = Subnet::Kind;

constexpr std::array node_kinds{"Switch", "Ca", "Rt"};

/// A dump that was pasted through a page may have lost its tabs.
bool begins_node(std::string_view line) {
  return std::ranges::any_of(node_kinds, [&](const char* kind) {
    Scanner scanner(line);
    return scanner.take(kind) && scanner.rest().find_first_of("0123456789") == 0 &&
           scanner.skip_past("\"");
  });
}

/// Reads "S-00a1", and gives the node's key.
std::uint64_t read_identity(Scanner& scanner, Subnet& subnet) {
  scanner.expect("\"");
  Kind kind = Kind::adapter;
  if (scanner.take("S-"))
    kind = Kind::network_switch;
  else if (scanner.take("R-"))
    kind = Kind::router;
  else
    scanner.expect("H-");
  const std::uint64_t guid = scanner.hexadecimal("a GUID");
  scanner.expect("\"");
  subnet.node(guid).kind = kind;
  subnet.node(guid).guid = guid;
  return guid;
}

/// Reads "[7]", with "[ext 3]" and "(GUID)" where they follow.
Subnet::End read_port(Scanner& scanner, Subnet& subnet, std::uint64_t node) {
  scanner.expect("[");
  const int port = scanner.number("a port number", highest_port);
  scanner.expect("]");
  if (scanner.take("[ext")) scanner.until("]");
  if (scanner.take("(")) {
    subnet.node(node).ports[port].guid = scanner.hexadecimal("a port GUID");
    scanner.expect(")");
  }
  return {node, port};
}

/// "4xHDR" or "4x HDR". A port that is down may have "4x ???" or "???".
std::optional<Rate> read_rate(Scanner& scanner) {
  if (scanner.rest().empty() || scanner.rest().starts_with('?')) {
    scanner.word();
    return std::nullopt;
  }
  const int lanes = scanner.number("a link's width", most_lanes);
  if (!scanner.take("X")) scanner.expect("x");
  return infiniband_rate(lanes, scanner.word());
}

class RecordReader {
 public:
  explicit RecordReader(Subnet& subnet) : subnet_(subnet) {}

  void read(std::string_view line) {
    if (is_aside(line)) return;
    Scanner scanner(line);
    const std::string_view first = Scanner(line).word();
    if (scanner.take("sysimgguid="))
      system_guid_ = scanner.hexadecimal("a GUID");
    else if (begins_node(line))
      read_node(scanner);
    else if (line.starts_with('[') && node_)
      read_cable(scanner, *node_);
    else if (first.find('=') != std::string_view::npos)
      node_.reset();
    else if (has_begun_ || (line.starts_with('[') && line.find("\"[") != std::string_view::npos))
      throw InputError(
          "expected a Switch or Ca line, then its ports, as ibnetdiscover prints them");
  }

 private:
  void read_node(Scanner& scanner) {
    for (const char* kind : node_kinds) scanner.take(kind);
    const int port_count = scanner.number("the number of ports", highest_port);
    node_ = read_identity(scanner, subnet_);
    has_begun_ = true;
    Subnet::Node& node = subnet_.node(*node_);
    node.port_count = port_count;
    node.is_listed = true;
    node.system_guid = std::exchange(system_guid_, 0);
    if (scanner.take("#") && scanner.skip_past("\"")) node.description = scanner.until_last("\"");
  }

  void read_cable(Scanner& scanner, std::uint64_t node) {
    const Subnet::End own = read_port(scanner, subnet_, node);
    const Subnet::End peer = read_port(scanner, subnet_, read_identity(scanner, subnet_));
    std::optional<Rate> rate;
    if (scanner.take("#")) {
      if (scanner.take("lid"))
        subnet_.node(node).ports[own.port].lid = scanner.number("a LID", highest_lid);
      scanner.until("\"");
      Subnet::Node& other = subnet_.node(peer.node);
      const std::string_view description = scanner.until_last("\"");
      if (!other.is_listed) other.description = description;
      scanner.expect("lid");
      other.ports[peer.port].lid = scanner.number("a LID", highest_lid);
      rate = read_rate(scanner);
    }
    subnet_.connect(own, peer, rate);
  }

  Subnet& subnet_;
  std::optional<std::uint64_t> node_;
  std::uint64_t system_guid_ = 0;
  bool has_begun_ = false;
};

/// Reads "CA lid port guid". An adapter's GUID here is its port's.
Subnet::End read_listed_port(Scanner& scanner, Subnet& subnet) {
  const std::string_view type = scanner.word();
  if (type != "SW" && type != "CA" && type != "RT")
    throw InputError("expected SW or CA, as `ibnetdiscover -p` prints, and found '{}'",
                     type.substr(0, 30));
  const int lid = scanner.number("a LID", highest_lid);
  const int port = scanner.number("a port number", highest_port);
  const std::uint64_t guid = scanner.hexadecimal("a GUID");
  Subnet::Node& node = subnet.node(guid);
  node.kind = type == "SW" ? Kind::network_switch : type == "CA" ? Kind::adapter : Kind::router;
  node.ports[port] = {lid, guid};
  return {guid, port};
}

void read_port_line(std::string_view line, Subnet& subnet) {
  Scanner scanner(line);
  const Subnet::End own = read_listed_port(scanner, subnet);
  subnet.node(own.node).is_listed = true;
  const std::optional<Rate> rate = read_rate(scanner);
  if (scanner.take("'")) {
    subnet.node(own.node).description = scanner.until_last("'");
    return;
  }
  scanner.expect("-");
  const Subnet::End peer = read_listed_port(scanner, subnet);
  scanner.expect("(");
  scanner.expect("'");
  subnet.node(own.node).description = scanner.until("' - '");
  subnet.node(peer.node).description = scanner.until_last("'");
  subnet.connect(own, peer, rate);
}

}  // namespace

bool marks_ibnetdiscover(std::string_view line) {
  return line.starts_with("vendid=0x") || begins_node(line);
}

Assembly read_ibnetdiscover(TextFiles files, const Parameters& /*parameters*/) {
  Subnet subnet;
  for (const TextFile& file : files) {
    RecordReader reader(subnet);
    for_each_line(file, [&](std::string_view line, int /*number*/) { reader.read(line); });
  }
  return located(files.front().path, [&] { return subnet.assemble(); });
}

bool marks_ibnetdiscover_ports(std::string_view line) {
  const auto parts = words(line);
  return parts.size() > 4 && (parts[0] == "SW" || parts[0] == "CA") && parts[3].starts_with("0x");
}

Assembly read_ibnetdiscover_ports(TextFiles files, const Parameters& /*parameters*/) {
  Subnet subnet;
  for (const TextFile& file : files) {
    bool has_begun = false;
    for_each_line(file, [&](std::string_view line, int /*number*/) {
      has_begun = has_begun || marks_ibnetdiscover_ports(line);
      if (has_begun && !is_aside(line)) read_port_line(line, subnet);
    });
  }
  return located(files.front().path, [&] { return subnet.assemble(); });
}

}  // namespace crosstalk
