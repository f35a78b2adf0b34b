#include "support/fault_campaign.hpp"

#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "topology/generators/generators.hpp"

namespace crosstalk {
namespace {

struct InjectedFault {
  std::set<std::string> parts;
  std::set<FindingCode> codes;
};

class Injector {
 public:
  Injector(const std::string& description, SimulationOptions given)
      : options(std::move(given)), fabric_(generate_fabric(description)) {
    // That one may be the absent host.
    for (int nic = fabric_.hosts.back().first_nic; nic < fabric_.nic_count(); ++nic)
      taken_.insert(nic);
  }

  void add(InjectedKind kind) {
    using enum InjectedKind;
    if (kind == swapped) return swap_cables();
    if (kind == dead_switch) return kill_switch();
    if (kind == bad_gpu) return spoil_gpu();
    if (kind == absent_host) {
      lacks_last_host = true;
      faulty_hosts.insert(fabric_.hosts.back().name);
      faults.push_back({{fabric_.hosts.back().name}, {codes::host_missing}});
      return;
    }
    const std::string link = take_link();
    const double level = draw().fraction();
    InjectedFault& fault = faults.emplace_back(InjectedFault{{link}});
    if (kind == slow) {
      options.faults.push_back(fmt::format("slow:{}={:.0f}%", link, std::lerp(25, 85, level)));
      fault.codes = {codes::slow_link};
    } else if (kind == lossy) {
      options.faults.push_back(fmt::format("loss:{}={:.4f}%", link, 1e-3 * std::pow(5000, level)));
      options.packets_sent_again = draw().below(2) == 0 ? 1 : 100;
      fault.codes = {codes::link_loss};
    } else if (kind == intermittent) {
      options.intermittent[link] = {std::lerp(0.3, 0.7, level),
                                    std::lerp(0.2, 0.8, draw().fraction())};
      fault.codes = {codes::link_intermittent, codes::slow_link};
    } else if (kind == down) {
      options.faults.push_back("down:" + link);
      fault.codes = {codes::link_down};
    } else {
      options.faults.push_back(fmt::format("mtu:{}=1500", link));
      fault.codes = {codes::mtu_mismatch};
    }
  }

  SimulationOptions options;
  std::vector<InjectedFault> faults;
  std::set<std::string> faulty_hosts;
  bool lacks_last_host = false;
  std::map<int, double> slow_gpus;
  std::map<int, std::string> gpu_faults;

 private:
  Seed draw() { return options.seed.with("faults").with(++draws_); }

  /// False if any is taken.
  bool take(std::initializer_list<int> nodes) {
    if (std::ranges::any_of(nodes, [&](int node) { return taken_.contains(node); })) return false;
    for (const int node : nodes) {
      taken_.insert(node);
      if (!fabric_.is_nic(node)) continue;
      const Fabric::Host& host = fabric_.hosts[fabric_.nics[node].host];
      faulty_hosts.insert(host.name);
      for (int nic = 0; nic < host.nic_count; ++nic) taken_.insert(host.first_nic + nic);
    }
    return true;
  }

  [[nodiscard]] int leaf_of(int nic) const {
    return fabric_.node_of_switch(fabric_.nics[nic].leaf);
  }

  std::string take_link() {
    for (;;)
      if (const int link = static_cast<int>(draw().below(fabric_.links.size()));
          take({fabric_.links[link].lower, fabric_.links[link].upper}))
        return fabric_.link_name(link);
  }

  void swap_cables() {
    for (;;) {
      const int one = static_cast<int>(draw().below(fabric_.nics.size() - 1));
      const int other =
          draw().below(2) == 0 ? one + 1 : static_cast<int>(draw().below(fabric_.nics.size()));
      if (leaf_of(one) == leaf_of(other) || !take({one, other, leaf_of(one), leaf_of(other)}))
        continue;
      options.faults.push_back(
          fmt::format("swap:{},{}", fabric_.node_name(one), fabric_.node_name(other)));
      faults.push_back({{fabric_.node_name(one), fabric_.node_name(other)}, {codes::miswired}});
      return;
    }
  }

  void kill_switch() {
    int node = 0;
    do {
      node = fabric_.node_of_switch(static_cast<int>(draw().below(fabric_.switches.size())));
    } while (!take({node}));
    options.faults.push_back("down:" + fabric_.node_name(node));
    faults.push_back({{fabric_.node_name(node)}, {codes::switch_down}});
  }

  void spoil_gpu() {
    int nic = 0;
    do {
      nic = static_cast<int>(draw().below(fabric_.nics.size()));
    } while (!take({nic, leaf_of(nic)}));
    if (draw().below(2) == 0) {
      slow_gpus[nic] = std::lerp(0.25, 0.85, draw().fraction());
      faults.push_back({{fabric_.node_name(nic)}, {codes::slow_gpu_path}});
    } else {
      gpu_faults[nic] = "uncorrectable ECC error";
      faults.push_back({{fabric_.hosts[fabric_.nics[nic].host].name}, {codes::gpu_unusable}});
    }
  }

  Fabric fabric_;
  std::set<int> taken_;
  std::uint64_t draws_ = 0;
};

}  // namespace

CampaignScore accept_with_faults(const std::string& fabric, const std::vector<InjectedKind>& kinds,
                                 SimulationOptions options, bool times_collectives) {
  Injector injector(fabric, std::move(options));
  for (const InjectedKind kind : kinds) injector.add(kind);
  SimulatedCluster cluster(fabric, injector.options);
  if (injector.lacks_last_host) cluster.leave_out_last_host();
  cluster.slow_gpus = injector.slow_gpus;
  cluster.gpu_faults = injector.gpu_faults;
  cluster.times_collectives = times_collectives;
  CampaignScore score{.verdict = cluster.accept({}, {.expects_all = true})};

  std::vector<std::set<std::string>> named(injector.faults.size());
  for (const Finding& finding : score.verdict.findings) {
    if (finding.severity != Severity::error) continue;
    bool is_right = !finding.subjects.empty();
    for (const Subject& subject : finding.subjects) {
      const auto fault = std::ranges::find_if(injector.faults, [&](const InjectedFault& each) {
        return each.parts.contains(subject.name) && each.codes.contains(finding.code);
      });
      if (fault == injector.faults.end())
        is_right = false;
      else
        named[fault - injector.faults.begin()].insert(subject.name);
    }
    if (!is_right) score.false_errors.push_back(format_finding(finding));
  }
  for (std::size_t i = 0; i < named.size(); ++i) {
    const std::set<std::string>& parts = injector.faults[i].parts;
    score.faults.push_back(fmt::format("{} {}",
                                       fault_kind_names.at(static_cast<std::size_t>(kinds[i])),
                                       join({parts.begin(), parts.end()})));
    score.named += named[i] == parts ? 1 : 0;
  }
  for (const std::string& host : score.verdict.hosts_to_drain())
    score.healthy_hosts_drained += injector.faulty_hosts.contains(host) ? 0 : 1;
  return score;
}

}  // namespace crosstalk
