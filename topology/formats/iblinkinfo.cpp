#include "core/text.hpp"
#include "topology/formats/formats.hpp"
#include "topology/formats/infiniband.hpp"

namespace crosstalk {
namespace {

/// A cable as one of its ends sees it. Only `iblinkinfo -l` gives the peer's GUID.
struct Sighting {
  int line = 0;
  Subnet::End own{};
  std::optional<Rate> rate;
  std::uint64_t peer_guid = 0;
  int peer_lid = 0;
  int peer_port = 0;
  std::string peer_description;
};

int read_port_number(Scanner& scanner) {
  const int port = scanner.number("a port number", highest_port);
  scanner.expect("[");
  scanner.until("]");
  return port;
}

/// "4X 53.125 Gbps Active/ LinkUp". FDR10 is printed as QDR is, with its name after.
std::optional<Rate> rate_in(std::string_view state) {
  const auto parts = words(state);
  if (parts.size() < 3 || !lower(parts[0]).ends_with('x') || parts[2] != "Gbps")
    return std::nullopt;
  const auto lanes = parse_integer(parts[0].substr(0, parts[0].size() - 1), 0, most_lanes);
  const bool is_fdr10 = state.find("FDR10") != std::string_view::npos;
  return infiniband_rate(static_cast<int>(lanes),
                         is_fdr10 ? "FDR10" : infiniband_speed(to_real(parts[1]).value_or(0)));
}

class LinkInfoReader {
 public:
  explicit LinkInfoReader(Subnet& subnet) : subnet_(subnet) {}

  void read(const TextFile& file) {
    for_each_line(file, [&](std::string_view line, int number) { read_line(line, number); });
    for (const Sighting& seen : sightings_)
      located(fmt::format("{}:{}", file.path, seen.line), [&] {
        subnet_.connect(seen.own, {find_peer(seen), seen.peer_port}, seen.rate);
      });
  }

 private:
  void read_line(std::string_view line, int number) {
    if (is_aside(line)) return;
    Scanner scanner(line);
    if (marks_iblinkinfo(line)) {
      read_port(scanner, number);
    } else if (scanner.take("Switch")) {
      scanner.take(":");
      switch_ = scanner.hexadecimal("a GUID");
      heading_ = scanner.until_last(":");
    } else if (scanner.take("CA:") || scanner.take("Router:")) {
      switch_ = 0;
      heading_ = scanner.until_last(":");
    } else if (!by_description_.empty()) {
      throw InputError("expected a Switch: or CA: heading, or a port, as iblinkinfo prints them");
    }
  }

  void read_port(Scanner& scanner, int line) {
    const bool has_guid = scanner.rest().starts_with("0x");
    const std::uint64_t key = has_guid ? scanner.hexadecimal("a GUID") : switch_;
    if (key == 0) throw InputError("this port has no Switch: heading above it");
    Subnet::Node& node = subnet_.node(key);
    node.description = scanner.take("\"") ? std::string(scanner.until("\"")) : heading_;
    const int lid = scanner.number("a LID", highest_lid);
    const int port = read_port_number(scanner);
    // With -l nothing marks a switch, but only a switch's ports share a GUID.
    if (!has_guid || (node.is_listed && !node.ports.contains(port)))
      node.kind = Subnet::Kind::network_switch;
    node.is_listed = true;
    node.ports[port] = {lid, key};
    node.port_count = std::max(node.port_count, port);
    if (lid != 0) by_lid_[lid] = key;
    by_description_.emplace(std::pair{node.description, port}, key);

    scanner.expect("==(");
    Sighting seen{.line = line, .own = {key, port}, .rate = rate_in(scanner.until(")==>"))};
    if (scanner.take("[")) return;
    if (scanner.rest().starts_with("0x")) seen.peer_guid = scanner.hexadecimal("a GUID");
    seen.peer_lid = scanner.number("a LID", highest_lid);
    seen.peer_port = read_port_number(scanner);
    scanner.expect("\"");
    seen.peer_description = scanner.until_last("\"");
    sightings_.push_back(std::move(seen));
  }

  /// A port that the subnet manager has not reached has no LID, and only its name can find it.
  std::uint64_t find_peer(const Sighting& seen) {
    if (seen.peer_guid != 0 && subnet_.node(seen.peer_guid).is_listed) return seen.peer_guid;
    if (const auto found = by_lid_.find(seen.peer_lid); found != by_lid_.end())
      return found->second;
    const std::pair name{seen.peer_description, seen.peer_port};
    if (by_description_.count(name) == 1) return by_description_.find(name)->second;
    throw InputError(
        "the far end, '{}' with LID {}, is not listed or is ambiguous; give the whole output of "
        "`iblinkinfo -l`, with no filter",
        seen.peer_description, seen.peer_lid);
  }

  Subnet& subnet_;
  std::uint64_t switch_ = 0;
  std::string heading_;
  std::vector<Sighting> sightings_;
  std::map<int, std::uint64_t> by_lid_;
  std::multimap<std::pair<std::string, int>, std::uint64_t> by_description_;
};

}  // namespace

bool marks_iblinkinfo(std::string_view line) {
  return line.find("] ==(") != std::string_view::npos;
}

Assembly read_iblinkinfo(TextFiles files, const Parameters& /*parameters*/) {
  Subnet subnet;
  for (const TextFile& file : files) LinkInfoReader(subnet).read(file);
  return located(files.front().path, [&] { return subnet.assemble(); });
}

}  // namespace crosstalk
