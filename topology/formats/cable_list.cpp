#include "topology/formats/cable_list.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "core/lists.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr const char* management = "the management network";

/// Whether a run of letters in `text` is one of the words.
bool has_word(std::string_view text, std::string_view wanted) {
  std::string letters = lower(text);
  std::ranges::replace_if(
      letters, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  const auto own = words(letters);
  const auto others = words(wanted);
  return std::ranges::find_first_of(own, others) != own.end();
}

DeviceRole role_shown_by(const CableList::Device& device) {
  if (std::ranges::any_of(device.ports, [](const auto& port) { return has_word(port, "swp"); }))
    return DeviceRole::network_switch;
  const DeviceRole by_name = CableList::role_called(device.name);
  if (by_name == DeviceRole::host || by_name == DeviceRole::network_switch) return by_name;
  if (std::ranges::any_of(device.ports, is_switch_port)) return DeviceRole::network_switch;
  if (device.ports.size() < 2 || std::ranges::all_of(device.ports, is_host_port))
    return DeviceRole::host;
  throw InputError(
      "{}: cannot tell whether {} is a host or a switch; add switches=LIST or hosts=LIST to the "
      "fabric",
      device.origin, device.name);
}

}  // namespace

bool is_switch_port(const std::string& port) {
  return has_word(port, "swp ethernet") ||
         (port.find('/') != std::string::npos && !has_word(port, "mlx hca bnxt"));
}

bool is_host_port(const std::string& port) {
  return has_word(port, "eth ens enp eno em ib ibp ibs mlx bond rdma roce nic hca bnxt");
}

bool is_management_port(const std::string& port) {
  return lower(port) == "eth0" || has_word(port, "mgmt management ma fxp");
}

DeviceRole CableList::role_called(std::string_view word) {
  if (has_word(word, "oob mgmt management fake")) return DeviceRole::management;
  const bool is_host = has_word(word, "h host server node compute gpu dgx worker");
  const bool is_switch =
      has_word(word, "switch sw leaf spine superspine tor core agg exit internet router");
  if (is_host == is_switch) return DeviceRole::unknown;
  return is_host ? DeviceRole::host : DeviceRole::network_switch;
}

CableList::Device& CableList::device(const std::string& name, const std::string& origin) {
  check_name(name);
  return devices_.try_emplace(lower(name), Device{name, origin}).first->second;
}

CableList::Device& CableList::at(const End& end) { return devices_.at(lower(end.device)); }

void CableList::add_address(const std::string& name, const std::string& address,
                            const std::string& origin) {
  const std::string bare = address.substr(0, address.find('/'));
  in6_addr ignored{};
  if (::inet_pton(AF_INET, bare.c_str(), &ignored) != 1 &&
      ::inet_pton(AF_INET6, bare.c_str(), &ignored) != 1)
    throw InputError("'{}' is not an IP address", address);
  auto& known = device(name, origin).addresses;
  if (std::ranges::count(known, bare) == 0) known.push_back(bare);
}

void CableList::connect(const End& one, const End& other, std::optional<Rate> rate,
                        const std::string& origin) {
  const auto key = [](const End& end) { return std::pair{lower(end.device), lower(end.port)}; };
  for (const End* end : {&one, &other}) {
    const auto found = cable_at_.find(key(*end));
    if (found == cable_at_.end()) continue;
    Cable& earlier = cables_[found->second];
    const End& peer = key(earlier.one) == key(*end) ? earlier.other : earlier.one;
    if (key(peer) != key(end == &one ? other : one))
      throw InputError("port {} of {} is also cabled to {} {}, at {}", end->port, end->device,
                       peer.device, peer.port, earlier.origin);
    if (rate && earlier.rate && rate != earlier.rate)
      throw InputError("this cable has another rate at {}: {} there, {} here", earlier.origin,
                       format_rate(*earlier.rate), format_rate(*rate));
    if (rate) earlier.rate = rate;
    return;
  }
  for (const End* end : {&one, &other}) {
    device(end->device, origin).ports.push_back(end->port);
    if (!end->port.empty()) cable_at_[key(*end)] = cables_.size();
  }
  cables_.push_back({one, other, rate, origin});
}

void CableList::assign_roles(const Parameters& parameters) {
  for (const auto& [key, role] :
       {std::pair{"hosts", DeviceRole::host}, {"switches", DeviceRole::network_switch}})
    for (const std::string& name :
         parameters.find(key, parse_host_list).value_or(std::vector<std::string>{})) {
      if (!devices_.contains(lower(name))) throw InputError("{}: the file has no {}", key, name);
      at({name}).role = role;
    }
  for (auto& [key, device] : devices_)
    if (device.role == DeviceRole::unknown) device.role = role_shown_by(device);
}

/// A switch that other switches reach only by their management ports is the management network's.
void CableList::find_management() {
  std::map<Device*, bool> only_manages;
  for (const Cable& cable : cables_) {
    if (at(cable.one).role != DeviceRole::network_switch ||
        at(cable.other).role != DeviceRole::network_switch)
      continue;
    for (const auto& [own, peer] : {std::pair{cable.one, cable.other}, {cable.other, cable.one}})
      if (!is_management_port(own.port) || is_management_port(peer.port))
        only_manages.try_emplace(&at(own), true).first->second &=
            is_management_port(peer.port) && !is_management_port(own.port);
  }
  for (const auto& [device, manages] : only_manages)
    if (manages) device->role = DeviceRole::management;
}

Assembly::End CableList::place(Assembly& assembly, const End& end, const End& peer) {
  const Device& own = at(end);
  if (switches_.contains(own.name)) return {switches_.at(own.name), end.port};
  const Assembly::Part nic = assembly.add_nic(own.name, {.device = end.port});
  if (own.role == DeviceRole::management || at(peer).role == DeviceRole::management)
    assembly.leave_out(nic, management);
  return {nic, end.port};
}

Assembly CableList::assemble(const Parameters& parameters) && {
  assign_roles(parameters);
  find_management();
  Assembly assembly;
  assembly.fabric.notes = std::move(notes);
  for (const auto& [key, device] : devices_) {
    const bool manages = device.role == DeviceRole::management;
    if (device.role == DeviceRole::network_switch ||
        (manages && std::ranges::any_of(device.ports, is_switch_port))) {
      switches_[device.name] =
          assembly.add_switch({.name = device.name, .addresses = device.addresses});
      if (manages) assembly.leave_out(switches_[device.name], management);
    } else if (device.ports.empty()) {
      ++assembly.left_out("hosts with no cable").hosts;
    }
  }
  bool has_uplinks = false;
  for (const Cable& cable : cables_)
    located(cable.origin, [&] {
      const Assembly::End one = place(assembly, cable.one, cable.other);
      const Assembly::End other = place(assembly, cable.other, cable.one);
      has_uplinks |= !one.part.is_nic && !other.part.is_nic;
      assembly.add_cable(one, other, cable.rate);
    });
  if (joins_switches_above && !has_uplinks && switches_.size() > 1) {
    const auto top = assembly.add_switch({.name = "(network)", .tier = 2, .notional = true});
    for (const auto& leaf : switches_) assembly.add_cable({leaf.second}, {top}, {}, true);
    assembly.fabric.notes.emplace_back(
        "The network above the leaves is not described; add the switches' own files, or "
        "uplink=RATE for a leaf's total uplink bandwidth.");
  }
  return assembly;
}

Rate parse_link_speed(std::string_view text) {
  const std::string lowered = lower(trim(text));
  for (const std::string_view ending : {"g", "gbe", "ge", "m"}) {
    if (!lowered.ends_with(ending)) continue;
    const std::string number = lowered.substr(0, lowered.size() - ending.size());
    if (to_real(number)) return parse_rate(number + ending.front() + "bps");
  }
  return parse_rate(text);
}

}  // namespace crosstalk
