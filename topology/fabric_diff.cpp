#include "topology/fabric_diff.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/checkup.hpp"
#include "core/disjoint_sets.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "topology/node_match.hpp"
#include "topology/port_names.hpp"

namespace crosstalk {
namespace {

struct End {
  int node = -1;  ///< in the planned fabric
  std::string port;
  std::string name;
  std::string host;      ///< of a NIC
  std::string device;    ///< of a NIC, where the file names it
  bool is_chip = false;  ///< of a chassis that was planned as one switch

  [[nodiscard]] std::string text() const {
    if (!device.empty()) return fmt::format("{} {}", host, device);
    return port.empty() ? name : fmt::format("{} port {}", name, port);
  }
  [[nodiscard]] bool could_be(const End& other) const {
    if (node < 0 || node != other.node) return false;
    if (is_chip) return is_on_card_of(other.port);
    // One format's swp7 is another's 7.
    return port.empty() || other.port.empty() || numbers_in(port) == numbers_in(other.port);
  }

  /// Which of a chip's ports is which on the front differs from model to model.
  [[nodiscard]] bool is_on_card_of(const std::string& planned_port) const {
    return numbers_in(planned_port).find('.') == std::string::npos ||
           first_number_in(planned_port) == first_number_in(name.substr(name.find('/')));
  }
};

struct Cable {
  End lower;
  End upper;
  std::optional<Rate> rate;
  std::string name;
  bool has_nic = false;
  bool is_matched = false;

  [[nodiscard]] Subject subject() const { return Subject::of_link(name, lower.host); }
  [[nodiscard]] std::string text() const { return lower.text() + " <-> " + upper.text(); }
};

std::vector<Cable> cables_of(const Fabric& fabric, const std::vector<int>& nodes) {
  std::vector<Cable> cables;
  for (int index = 0; index < std::ssize(fabric.links); ++index) {
    const Fabric::Link& link = fabric.links[index];
    if (link.notional && !fabric.is_nic(link.lower)) continue;
    const Fabric::Ports ports = fabric.ports.empty() ? Fabric::Ports{} : fabric.ports[index];
    const auto end_at = [&](int node, const std::string& port) {
      if (!fabric.is_nic(node)) return End{nodes[node], port, fabric.node_name(node)};
      const Fabric::Nic& nic = fabric.nics[node];
      return End{nodes[node], "", fabric.node_name(node), fabric.hosts[nic.host].name,
                 device_name(nic)};
    };
    cables.push_back({end_at(link.lower, ports.lower), end_at(link.upper, ports.upper), link.rate,
                      fabric.link_name(index), fabric.is_nic(link.lower)});
  }
  return cables;
}

class Diff {
 public:
  Diff(const Fabric& blueprint, const Fabric& observed)
      : blueprint_(blueprint), counts_cables_(blueprint.cables_known && observed.cables_known) {
    const std::vector<int> matches = match_nodes(blueprint, observed);
    if (std::all_of(matches.begin(), matches.begin() + observed.nic_count(),
                    [](int node) { return node < 0; }))
      throw InputError(
          "the two fabrics have no host in common; name a generator's hosts with names=HOSTLIST");
    std::vector<int> own(blueprint.node_count());
    std::iota(own.begin(), own.end(), 0);
    planned_ = cables_of(blueprint, own);
    seen_ = cables_of(observed, matches);
    std::map<int, std::string> names;
    for (int node = observed.nic_count(); node < observed.node_count(); ++node)
      if (!is_chip(observed.node_name(node), matches[node]))
        names[matches[node]] = observed.node_name(node);
    join_chips();
    for (Cable& cable : planned_)
      for (End* end : {&cable.lower, &cable.upper}) {
        // A made-up name would not help to find the switch.
        if (names.contains(end->node)) end->name = names[end->node];
        planned_at_[end->node].push_back(&cable);
      }
  }

  std::vector<Finding> findings() && {
    for (Cable& cable : seen_) match(cable);
    for (Cable& cable : seen_)
      if (!cable.is_matched) place(cable);
    const bool sees_uplinks = !std::ranges::all_of(seen_, &Cable::has_nic);
    find_unseen_switches(sees_uplinks);
    for (const Cable& cable : planned_)
      if (!cable.is_matched && (cable.has_nic || sees_uplinks))
        findings_.push_back(
            {codes::link_down,
             Severity::error,
             {cable.subject()},
             fmt::format("{} is in the fabric file, but was not observed.", cable.text()),
             "Check that the cable is plugged in and both ports are up."});
    if (!sees_uplinks && !std::ranges::all_of(planned_, &Cable::has_nic))
      findings_.push_back(
          {.code = codes::untested,
           .summary =
               "The observed fabric has no links between switches, so those were not compared."});
    if (!without_rate_.empty())
      findings_.push_back(
          {.code = codes::untested,
           .summary = fmt::format("The planned rate was not compared for {}, because a file does "
                                  "not give each cable with its rate.",
                                  counted(std::ssize(without_rate_), "cable"))});
    return merge_findings(findings_);
  }

 private:
  [[nodiscard]] bool is_chip(const std::string& name, int match) const {
    return match >= blueprint_.nic_count() &&
           lower(chassis_of(name)) == lower(blueprint_.node_name(match));
  }

  void join_chips() {
    std::set<std::string> chassis;
    for (Cable& cable : seen_)
      for (End* end : {&cable.lower, &cable.upper}) {
        end->is_chip = is_chip(end->name, end->node);
        if (end->is_chip) chassis.insert(chassis_of(end->name));
      }
    std::erase_if(seen_, [](const Cable& cable) {
      return cable.lower.is_chip && cable.lower.node == cable.upper.node;
    });
    if (chassis.empty()) return;
    findings_.push_back(
        {.code = codes::untested,
         .summary = fmt::format("{}: cables to a chassis were compared by line card, not by port, "
                                "and its inner links not at all.",
                                some_of(std::vector(chassis.begin(), chassis.end())))});
  }

  void match(Cable& seen) {
    for (Cable* planned : planned_at_[seen.lower.node]) {
      const bool stands_for_many = !counts_cables_ && !seen.has_nic;
      const bool is_same =
          (seen.lower.could_be(planned->lower) && seen.upper.could_be(planned->upper)) ||
          (seen.lower.could_be(planned->upper) && seen.upper.could_be(planned->lower));
      if (!is_same || (planned->is_matched && !stands_for_many)) continue;
      seen.is_matched = planned->is_matched = true;
      if (planned->rate && (!seen.rate || stands_for_many)) without_rate_.insert(planned);
      if (stands_for_many) continue;
      if (seen.rate && planned->rate &&
          seen.rate->bits_per_second < 0.99 * planned->rate->bits_per_second)
        findings_.push_back({codes::slow_link,
                             Severity::error,
                             {planned->subject()},
                             fmt::format("{} runs at {}; the fabric file says {}.", seen.text(),
                                         format_rate(*seen.rate), format_rate(*planned->rate)),
                             "Check the cable, the optics and the speed set on both ports.",
                             {{"rate_bps", seen.rate->bits_per_second},
                              {"planned_rate_bps", planned->rate->bits_per_second}}});
      return;
    }
  }

  /// Those from which no cable leads, even through the others, to a switch that was seen: a whole
  /// rail or plane, which no switch in front of it hides.
  [[nodiscard]] std::set<int> separate_among(const std::set<int>& unseen) const {
    const int seen = blueprint_.node_count();
    DisjointSets joined(seen + 1);
    const auto item_of = [&](const End& end) {
      return unseen.contains(end.node) ? end.node : seen;
    };
    for (const Cable& cable : planned_)
      if (!cable.has_nic) joined.join(item_of(cable.lower), item_of(cable.upper));
    std::set<int> separate = unseen;
    std::erase_if(separate, [&](int node) { return joined.find(node) == joined.find(seen); });
    return separate;
  }

  [[nodiscard]] std::set<int> unseen_switches(bool sees_uplinks) const {
    std::set<int> unseen;
    for (const auto& [node, cables] : planned_at_)
      if (node >= blueprint_.nic_count() && cables.size() > 1 &&
          (sees_uplinks || blueprint_.tier_of(node) == 1) &&
          std::ranges::none_of(cables, &Cable::is_matched))
        unseen.insert(node);
    return unseen;
  }

  /// A switch of which no cable was seen is one fault. Discovery cannot pass it, so the switches
  /// that only it leads to are unknown.
  void find_unseen_switches(bool sees_uplinks) {
    const std::set<int> unseen = unseen_switches(sees_uplinks);
    const std::set<int> separate = sees_uplinks ? separate_among(unseen) : std::set<int>{};
    for (const int node : unseen) {
      std::vector<std::string> seen_ends;
      for (Cable* cable : planned_at_[node]) {
        cable->is_matched = true;
        const End& other = cable->lower.node == node ? cable->upper : cable->lower;
        if (sees_uplinks ? !cable->has_nic && !unseen.contains(other.node) : cable->has_nic)
          seen_ends.push_back(other.text());
      }
      const std::string name = blueprint_.node_name(node);
      if (seen_ends.empty() && blueprint_.tier_count() > 1 && !separate.contains(node))
        findings_.push_back(
            {.code = codes::untested,
             .subjects = {Subject::of_switch(name)},
             .summary = fmt::format(
                 "{} and its cables were not compared: they lie behind a switch that is down.",
                 name)});
      else
        findings_.push_back(
            {codes::switch_down,
             Severity::error,
             {Subject::of_switch(name)},
             fmt::format("{} was not observed, nor any of its {}{}.", name,
                         counted(std::ssize(planned_at_[node]), "cable"),
                         seen_ends.empty() ? "" : "; it belongs behind " + some_of(seen_ends)),
             "Check its power, and that it answers management queries."});
    }
  }

  /// A misplaced cable has one end where a missing one should be.
  void place(const Cable& seen) {
    for (const bool by_lower : {true, false}) {
      const End& right = by_lower ? seen.lower : seen.upper;
      for (Cable* planned : planned_at_[right.node]) {
        if (planned->is_matched || planned->has_nic != seen.has_nic ||
            (seen.has_nic && !by_lower) ||
            !right.could_be(by_lower ? planned->lower : planned->upper))
          continue;
        planned->is_matched = true;
        findings_.push_back(
            {codes::miswired,
             Severity::error,
             {seen.has_nic ? Subject::of_nic(planned->lower.name, planned->lower.host)
                           : planned->subject()},
             fmt::format("{} is cabled to {}; the fabric file says {}.", right.text(),
                         (by_lower ? seen.upper : seen.lower).text(),
                         (by_lower ? planned->upper : planned->lower).text()),
             "Move the cable, or correct the file."});
        return;
      }
    }
    findings_.push_back(
        {codes::unplanned_link,
         Severity::warning,
         {seen.subject()},
         fmt::format("{} was observed, but is not in the fabric file.", seen.text()),
         "Remove the cable, or add it to the file."});
  }

  const Fabric& blueprint_;
  bool counts_cables_;
  std::vector<Cable> planned_;
  std::vector<Cable> seen_;
  std::map<int, std::vector<Cable*>> planned_at_;
  std::set<const Cable*> without_rate_;  ///< planned with one
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> diff_fabrics(const Fabric& blueprint, const Fabric& observed) {
  return Diff(blueprint, observed).findings();
}

}  // namespace crosstalk
