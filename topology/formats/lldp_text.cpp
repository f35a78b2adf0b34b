#include <filesystem>

#include "core/text.hpp"
#include "topology/formats/formats.hpp"
#include "topology/formats/lldp.hpp"

// What lldpctl and `lldpcli show neighbors` print by default.
namespace crosstalk {
namespace {

class LldpText {
 public:
  LldpText(const TextFile& file, LldpNeighbours& all)
      : file_(file.path), reporter_(std::filesystem::path(file.path).stem()), all_(all) {
    all.add_reporter(reporter_);
  }

  /// A description may run over several lines, and most fields say nothing of cables.
  void read(std::string_view line) {
    Scanner scanner(line);
    if (scanner.take("LLDP neighbors:") && std::exchange(has_begun_, true))
      throw InputError("a second machine's output begins here; give each a file named after it");
    if (scanner.take("Interface:")) {
      finish();
      open_ = {.file = file_, .reporter = reporter_, .interface = std::string(scanner.until(","))};
    } else if (lacks_interface(line)) {
      throw InputError("this neighbour has no Interface: line above it, as lldpctl prints one");
    } else if (open_) {
      read_field(scanner);
    }
  }

  void finish() {
    if (!open_) return;
    if (open_->chassis_id.empty() || port_id_.empty())
      throw InputError("the neighbour on '{}' has no ChassisID or no PortID", open_->interface);
    open_->port = lldp_port_name(port_type_, std::exchange(port_id_, ""),
                                 std::exchange(port_description_, ""));
    all_.add(*std::exchange(open_, std::nullopt));
  }

 private:
  /// A neighbour has one of each. The machine's own chassis, which may come first, has no port.
  [[nodiscard]] bool lacks_interface(std::string_view line) const {
    if (line.starts_with("PortID:")) return !open_ || !port_id_.empty();
    return line.starts_with("ChassisID:") && open_ && !open_->chassis_id.empty();
  }

  void read_field(Scanner& scanner) {
    if (scanner.take("ChassisID:")) {
      scanner.word();
      open_->chassis_id = scanner.rest();
    } else if (scanner.take("SysName:")) {
      open_->name = scanner.rest();
    } else if (scanner.take("MgmtIP:")) {
      open_->addresses.emplace_back(scanner.rest());
    } else if (scanner.take("Capability:")) {
      open_->is_station |= scanner.rest() == "Station, on";
    } else if (scanner.take("PortID:")) {
      port_type_ = scanner.word();
      port_id_ = scanner.rest();
    } else if (scanner.take("PortDescr:")) {
      port_description_ = scanner.rest();
    }
  }

  std::string file_;
  std::string reporter_;
  LldpNeighbours& all_;
  bool has_begun_ = false;
  std::optional<LldpNeighbour> open_;
  std::string port_type_;
  std::string port_id_;
  std::string port_description_;
};

}  // namespace

bool marks_lldp_text(std::string_view line) {
  return line == "LLDP neighbors:" ||
         (line.starts_with("Interface:") && line.find(", via:") != std::string_view::npos);
}

Assembly read_lldp_text(TextFiles files, const Parameters& parameters) {
  LldpNeighbours all;
  for (const TextFile& file : files) {
    LldpText reader(file, all);
    for_each_line(file, [&](std::string_view line, int /*number*/) { reader.read(line); });
    located(file.path, [&] { reader.finish(); });
  }
  return std::move(all).assemble(parameters);
}

}  // namespace crosstalk
