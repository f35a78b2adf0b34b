#include <hwloc.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "bench/host/system_inventory.hpp"
#include "core/error.hpp"

namespace crosstalk {

class SystemInventory::Topology {
 public:
  Topology() {
    hwloc_topology_t created = nullptr;
    if (hwloc_topology_init(&created) != 0) throw RunError("hwloc failed: {}", errno_text());
    topology_.reset(created);
    hwloc_topology_set_io_types_filter(created, HWLOC_TYPE_FILTER_KEEP_ALL);
    // Slurm may confine this rank to a few cores, and the others' cores matter here too.
    hwloc_topology_set_flags(created, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (hwloc_topology_load(created) != 0) throw RunError("hwloc failed: {}", errno_text());
  }

  [[nodiscard]] hwloc_obj_t device(const std::string& pci) const {
    return pci.empty() ? nullptr : hwloc_get_pcidev_by_busidstring(topology_.get(), pci.c_str());
  }

  [[nodiscard]] std::vector<std::string> gpus() const {
    constexpr unsigned nvidia = 0x10de;
    constexpr unsigned amd = 0x1002;
    constexpr unsigned display_class = 0x03;  // with 3D controllers
    constexpr unsigned accelerator_class = 0x12;
    std::vector<std::string> addresses;
    for (hwloc_obj_t each = hwloc_get_next_pcidev(topology_.get(), nullptr); each != nullptr;
         each = hwloc_get_next_pcidev(topology_.get(), each)) {
      const auto& pci = each->attr->pcidev;
      const unsigned kind = pci.class_id >> 8U;
      if ((pci.vendor_id == nvidia || pci.vendor_id == amd) &&
          (kind == display_class || kind == accelerator_class))
        addresses.push_back(
            fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev, pci.func));
    }
    return addresses;
  }

  /// The steps up the tree from the rank until the NIC is beneath.
  [[nodiscard]] int distance(const RankAffinity& rank, const std::string& nic) const {
    hwloc_obj_t from = device(rank.gpu);
    if (from == nullptr) from = covering(rank.cpus);
    hwloc_obj_t target = device(nic);
    if (from == nullptr || target == nullptr) return INT_MAX;
    int steps = 0;
    for (hwloc_obj_t shared = shared_ancestor(from, target); from != shared; from = from->parent)
      ++steps;
    return steps;
  }

  /// hwloc's own function does not follow I/O objects.
  static hwloc_obj_t shared_ancestor(hwloc_obj_t one, hwloc_obj_t other) {
    for (; one->parent != nullptr; one = one->parent)
      for (hwloc_obj_t above = other; above != nullptr; above = above->parent)
        if (above == one) return one;
    return one;
  }

  [[nodiscard]] hwloc_obj_t socket_side(hwloc_obj_t device) const {
    return hwloc_get_non_io_ancestor_obj(topology_.get(), device);
  }

 private:
  [[nodiscard]] hwloc_obj_t covering(const std::vector<int>& cpus) const {
    const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> set(hwloc_bitmap_alloc(),
                                                                            hwloc_bitmap_free);
    for (const int cpu : cpus) hwloc_bitmap_set(set.get(), cpu);
    return hwloc_get_obj_covering_cpuset(topology_.get(), set.get());
  }

  std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> topology_{
      nullptr, hwloc_topology_destroy};
};

const SystemInventory::Topology& SystemInventory::topology() const {
  if (!topology_) topology_ = std::make_shared<const Topology>();
  return *topology_;
}

std::vector<std::string> SystemInventory::gpus() const { return topology().gpus(); }

std::vector<std::vector<int>> SystemInventory::distances(
    const std::vector<RankAffinity>& ranks, const std::vector<std::string>& devices) const {
  const Topology& tree = topology();
  std::vector<std::vector<int>> all(ranks.size());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    for (const std::string& device : devices)
      all[rank].push_back(tree.distance(ranks[rank], device));
  return all;
}

PciPath SystemInventory::pci_path(const std::string& one, const std::string& other) const {
  const Topology& tree = topology();
  hwloc_obj_t from = tree.device(one);
  hwloc_obj_t to = tree.device(other);
  if (from == nullptr || to == nullptr) return PciPath::unknown;
  hwloc_obj_t shared = Topology::shared_ancestor(from, to);
  if (shared->type == HWLOC_OBJ_BRIDGE &&
      shared->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_PCI)
    return PciPath::pcie_switch;
  return tree.socket_side(from) == tree.socket_side(to) ? PciPath::cpu : PciPath::numa_link;
}

}  // namespace crosstalk
