#pragma once

#include <filesystem>
#include <vector>

#include "core/descriptor.hpp"
#include "lab/subnet.hpp"
#include "lab/wiring.hpp"

namespace crosstalk {

Descriptor open_network(const std::filesystem::path& path = "/proc/self/ns/net");
void enter_network(const Descriptor& space);

/// The lab's network namespaces, cabled and routed. They last as long as this does.
class Network {
 public:
  /// `built` and `options` must outlive it.
  Network(const FaultyFabric& built, const LabOptions& options, std::optional<LabSubnet> subnet);

  [[nodiscard]] const FaultyFabric& built() const { return built_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// Nothing unless it is InfiniBand.
  [[nodiscard]] const std::optional<LabSubnet>& subnet() const { return subnet_; }
  /// False where the kernel has no strict-priority qdisc.
  [[nodiscard]] bool has_classes() const { return has_classes_; }
  /// By which any process of the lab can reach a namespace.
  [[nodiscard]] std::string path_of(int space) const;
  /// Moves this process into a namespace of the layout's, or the relay's, which follows them.
  void enter(int space) const { enter_network(spaces_[space]); }
  void leave() const { enter_network(launcher_); }

  /// Leaves exactly these links down, and routes round them as a routing protocol would.
  void set_links_down(const std::set<int>& down);

 private:
  void apply(const NamespaceSetup& setup);
  void route_lids();

  const FaultyFabric& built_;
  const LabOptions& options_;
  Layout layout_;
  std::optional<LabSubnet> subnet_;
  Descriptor launcher_ = open_network();
  std::vector<Descriptor> spaces_;
  std::set<int> down_;
  bool has_classes_ = true;
};

}  // namespace crosstalk
