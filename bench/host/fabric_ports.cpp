#include "bench/host/fabric_ports.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Those of one host's ports that may still be the fabric's.
using Candidates = std::vector<PortEvidence*>;

/// The key with the highest score. Of equals it takes the last.
template <class Key, class Score>
Key best_of(const std::map<Key, Score>& scores) {
  std::pair<Key, Score> best{};
  for (const auto& entry : scores)
    if (entry.second >= best.second) best = entry;
  return best.first;
}

/// Every port is judged before any is left, so `test` may look at the others.
template <class Test>
void leave_if(Candidates& ports, PortUse use, Test test) {
  for (PortEvidence* port : ports)
    if (test(*port)) port->use = use;
  std::erase_if(ports, [](const PortEvidence* port) { return port->use != PortUse::fabric; });
}

template <class Test>
std::int64_t count_ports(const Candidates& ports, Test test) {
  return std::ranges::count_if(ports, [&](const PortEvidence* port) { return test(*port); });
}

/// A GPU's own port is the fabric's however odd it is, so that what is odd gets reported.
bool is_sole_port_of_gpu(const Candidates& ports, const PortEvidence& port) {
  return !port.gpu.empty() &&
         count_ports(ports, [&](const PortEvidence& each) { return each.gpu == port.gpu; }) == 1;
}

/// The value of `field` whose active ports have the most bandwidth.
template <class Value>
Value leading(const std::vector<Candidates>& hosts, Value PortEvidence::*field) {
  std::map<Value, double> bandwidth;
  for (const Candidates& host : hosts)
    for (const PortEvidence* port : host)
      if (port->is_active) bandwidth[port->*field] += port->rate_bps;
  return best_of(bandwidth);
}

/// A port with the same LID on every host is on a subnet inside its host.
void leave_internal_subnets(std::vector<Candidates>& hosts) {
  std::map<std::pair<std::string, int>, std::size_t> hosts_with;
  for (const Candidates& host : hosts) {
    std::set<std::pair<std::string, int>> own;
    for (const PortEvidence* port : host) own.emplace(port->pci, port->lid);
    for (const auto& address : own) ++hosts_with[address];
  }
  for (Candidates& host : hosts)
    leave_if(host, PortUse::nvswitch, [&](const PortEvidence& port) {
      return hosts.size() > 1 && port.lid != 0 && !port.pci.empty() && port.gpu.empty() &&
             hosts_with[{port.pci, port.lid}] == hosts.size();
    });
}

/// The fabric's is the one that the GPUs have, even if all of it is down. Without GPUs, it is the
/// one with the most bandwidth that can be addressed.
void leave_other_link_layer(std::vector<Candidates>& hosts) {
  std::map<bool, std::array<double, 3>> scores;
  bool has_link = false;
  for (const Candidates& host : hosts)
    for (const PortEvidence* port : host) {
      auto& [beside_gpus, addressable, all] = scores[port->is_infiniband];
      beside_gpus += port->gpu.empty() ? 0 : 1;
      addressable += port->is_infiniband && port->lid == 0 ? 0 : port->rate_bps;
      all += port->is_active ? port->rate_bps + 1 : 0;
      has_link |= port->is_active;
    }
  const bool is_infiniband = best_of(scores);
  for (Candidates& host : hosts)
    leave_if(
        host, has_link ? PortUse::other_link_layer : PortUse::no_link_anywhere,
        [&](const PortEvidence& port) { return !has_link || port.is_infiniband != is_infiniband; });
}

void leave_far_from_gpus(Candidates& host) {
  const auto is_far = [](const PortEvidence& port) { return port.gpu.empty(); };
  if (2 * count_ports(host, is_far) <= std::ssize(host))
    leave_if(host, PortUse::far_from_gpus, is_far);
}

void leave_other_models(std::vector<Candidates>& hosts) {
  const std::string usual = leading(hosts, &PortEvidence::model);
  for (Candidates& host : hosts) {
    const bool has_usual = std::ranges::count(host, usual, &PortEvidence::model) > 0;
    if (!has_usual && std::ranges::none_of(host, &PortEvidence::is_active)) continue;
    const std::string model = has_usual ? usual : leading({host}, &PortEvidence::model);
    leave_if(host, PortUse::other_model, [&](const PortEvidence& port) {
      return port.model != model && !is_sole_port_of_gpu(host, port);
    });
  }
}

/// A slower port of the fabric's model is a faulty one. Only where the model is unknown does the
/// rate stand for it: one lane of four is the least that a link trains at.
void leave_slower_kinds(std::vector<Candidates>& hosts) {
  const double usual = leading(hosts, &PortEvidence::rate_bps);
  for (Candidates& host : hosts) {
    const auto count_at = [&](double rate) {
      return std::ranges::count(host, rate, &PortEvidence::rate_bps);
    };
    if (count_at(usual) == 0) continue;
    const auto is_slower = [&](const PortEvidence& port) {
      return port.is_active && port.rate_bps < usual && !is_sole_port_of_gpu(host, port);
    };
    leave_if(host, PortUse::management,
             [&](const PortEvidence& port) { return is_slower(port) && port.has_default_route; });
    leave_if(host, PortUse::much_slower, [&](const PortEvidence& port) {
      return is_slower(port) && port.model.empty() &&
             (4 * port.rate_bps < usual || count_at(port.rate_bps) > count_at(usual));
    });
  }
}

/// A fabric is one subnet, or several of one size, such as one for each rail. The size that has the
/// most ports in all is the fabric's; a subnet with a dead port or two is a little smaller.
void leave_other_subnets(std::vector<Candidates>& hosts) {
  std::map<std::string, std::int64_t> size_of;  // in ports on a host
  for (const Candidates& host : hosts)
    for (const PortEvidence* port : host)
      if (!port->subnet.empty())
        size_of[port->subnet] = std::max(
            size_of[port->subnet], std::ranges::count(host, port->subnet, &PortEvidence::subnet));
  std::map<std::int64_t, std::int64_t> ports_by_size;
  for (const Candidates& host : hosts)
    for (const PortEvidence* port : host)
      if (!port->subnet.empty()) ++ports_by_size[size_of[port->subnet]];
  const std::int64_t usual = best_of(ports_by_size);
  for (Candidates& host : hosts)
    leave_if(host, PortUse::other_subnet, [&](const PortEvidence& port) {
      if (port.subnet.empty() || is_sole_port_of_gpu(host, port)) return false;
      return 2 * size_of[port.subnet] <= usual || size_of[port.subnet] >= 2 * usual;
    });
}

/// Many clusters cable only one port of each dual-port card.
void leave_spare_ports(std::vector<Candidates>& hosts) {
  const auto card_of = [](const PortEvidence& port) {
    return port.pci.substr(0, port.pci.find('.'));
  };
  const auto place_on_card = [&](const PortEvidence& port) {
    return std::pair(port.pci.substr(card_of(port).size()), port.number);
  };
  std::set<std::pair<std::string, int>> cabled;
  for (const Candidates& host : hosts)
    for (const PortEvidence* port : host)
      if (port->is_active) cabled.insert(place_on_card(*port));
  for (Candidates& host : hosts)
    leave_if(host, PortUse::spare, [&](const PortEvidence& port) {
      const auto is_on_its_card = [&](const PortEvidence& each) {
        return card_of(each) == card_of(port);
      };
      return !port.is_virtual && !port.pci.empty() && !cabled.empty() &&
             !cabled.contains(place_on_card(port)) && count_ports(host, is_on_its_card) > 1;
    });
}

std::string describe_shortage(const Candidates& own, const Candidates& usual) {
  const auto place_of = [](const PortEvidence* port) {
    return port->pci.empty() ? port->name : fmt::format("{}/{}", port->pci, port->number);
  };
  std::vector<std::string> missing;
  for (const PortEvidence* port : usual)
    if (std::ranges::count(own, place_of(port), place_of) == 0)
      missing.push_back(port->pci.empty() ? port->name : port->name + " at " + port->pci);
  // Hosts that are laid out otherwise cannot tell which it is.
  const bool is_known = missing.size() == usual.size() - own.size();
  return fmt::format(
      "it has {}, and most hosts have {}{}; check the NIC, its GPU and its subnet with `lspci` and "
      "`crosstalk doctor`, leave this host out, or name the NICs with --nic",
      counted(std::ssize(own), "fabric port"), usual.size(),
      is_known ? fmt::format(": {} is missing", join(missing)) : "");
}

std::set<int> find_dead_rails(const std::vector<Candidates>& hosts, std::size_t rails) {
  std::set<int> dead;
  for (std::size_t rail = 0; rail < rails; ++rail)
    if (std::ranges::none_of(hosts, [&](const Candidates& host) {
          return host.size() == rails && host[rail]->is_active;
        }))
      dead.insert(static_cast<int>(rail));
  return dead;
}

}  // namespace

std::optional<PortUse> HostPorts::use_of(const std::string& port) const {
  const auto found = uses.find(port);
  return found == uses.end() ? std::nullopt : std::optional(found->second);
}

std::int64_t HostPorts::count(PortUse use) const {
  return std::ranges::count_if(uses, [&](const auto& entry) { return entry.second == use; });
}

std::string_view explain(PortUse use) {
  constexpr auto reasons = std::to_array<std::string_view>(
      {"it is a port of the compute fabric", "libibverbs cannot open it here",
       "its interface is in another network namespace", "it manages the host's NVSwitches",
       "NCCL_IB_HCA excludes it", "no RDMA port of any host has a link",
       "the compute fabric has the other link layer",
       "no GPU is on its PCIe switch, unlike the fabric's ports",
       "it is another model than the fabric's ports", "it is of a much slower kind",
       "it is slower, and carries the default route", "it is on another InfiniBand subnet",
       "no card has a link on this one of its ports"});
  static_assert(reasons.size() == static_cast<std::size_t>(PortUse::spare) + 1);
  return reasons.at(static_cast<std::size_t>(use));
}

std::vector<HostPorts> choose_fabric_ports(std::vector<std::vector<PortEvidence>> hosts) {
  std::vector<Candidates> candidates(hosts.size());
  for (std::size_t host = 0; host < hosts.size(); ++host)
    for (PortEvidence& port : hosts[host])
      if (port.use == PortUse::fabric) candidates[host].push_back(&port);
  leave_internal_subnets(candidates);
  leave_other_link_layer(candidates);
  std::ranges::for_each(candidates, leave_far_from_gpus);
  leave_spare_ports(candidates);
  leave_other_models(candidates);
  leave_slower_kinds(candidates);
  leave_other_subnets(candidates);

  std::map<std::size_t, int> hosts_by_count;
  for (const Candidates& host : candidates)
    if (!host.empty()) ++hosts_by_count[host.size()];
  const Candidates& usual =
      *std::ranges::find(candidates, best_of(hosts_by_count), &Candidates::size);
  std::vector<HostPorts> chosen(hosts.size());
  const std::set<int> dead_rails = find_dead_rails(candidates, usual.size());
  for (std::size_t host = 0; host < hosts.size(); ++host) {
    HostPorts& own = chosen[host];
    for (const PortEvidence& port : hosts[host]) own.uses[port.name] = port.use;
    if (candidates[host].size() == usual.size()) own.dead_rails = dead_rails;
    if (candidates[host].empty() && own.count(PortUse::excluded_from_nccl) > 0)
      own.shortage =
          "NCCL_IB_HCA leaves it no port of the fabric; correct it in the environment or in "
          "nccl.conf, or name the NICs with --nic";
    else if (candidates[host].size() < usual.size())
      own.shortage = describe_shortage(candidates[host], usual);
  }
  return chosen;
}

}  // namespace crosstalk
