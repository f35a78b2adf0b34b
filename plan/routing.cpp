#include "plan/routing.hpp"

#include <array>
#include <map>

#include "core/disjoint_sets.hpp"
#include "core/text.hpp"
#include "patterns/rail_routing.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// Tells which NICs have a path between them, without finding the paths.
class Reachability {
 public:
  explicit Reachability(const Fabric& fabric) : fabric_(fabric), networks_(fabric.nic_count()) {
    DisjointSets joined(fabric.node_count());
    const auto joins_a_nic_to_a_switch = [&](const Fabric::Link& link) {
      return fabric.is_nic(link.lower) != fabric.is_nic(link.upper);
    };
    for (const Fabric::Link& link : fabric.links)
      if (!joins_a_nic_to_a_switch(link)) joined.join(link.lower, link.upper);
    for (const Fabric::Link& link : fabric.links)
      for (const int node : {link.lower, link.upper})
        if (fabric.is_nic(node)) networks_[node].push_back(joined.find(link.other_end(node)));
  }

  /// The separate networks that a NIC is cabled to.
  [[nodiscard]] const std::vector<int>& networks_of(int nic) const { return networks_[nic]; }
  [[nodiscard]] bool has_path(int from, int to) const {
    return std::ranges::find_first_of(networks_[from], networks_[to]) != networks_[from].end();
  }
  [[nodiscard]] std::string name_of(int nic) const { return fabric_.node_name(nic); }

 private:
  const Fabric& fabric_;
  std::vector<std::vector<int>> networks_;
};

namespace {

enum class Routing { direct, rail, automatic };

struct NamedRouting {
  std::string_view name;
  Routing routing;
};
constexpr auto routings = std::to_array<NamedRouting>(
    {{"direct", Routing::direct}, {"rail", Routing::rail}, {"auto", Routing::automatic}});

class PathCheck {
 public:
  PathCheck(const Job& job, const ArmContext& context)
      : job_(job),
        cluster_(context.cluster),
        reachability_(context.reachability.get()),
        at_(locations_of(job.ranks, context.locations)),
        // A library may send between any two ranks.
        demand_(job.pattern->is_opaque()
                    ? Demand{{{0, job.workload.ranks}, {0, job.workload.ranks}}}
                    : job.pattern->demand(job.workload)) {}

  [[nodiscard]] std::shared_ptr<const RailMap> rail_map() const {
    std::vector<RailMap::Spot> spots;
    spots.reserve(at_.size());
    for (const Location& location : at_) spots.push_back({location.host, location.rail});
    return std::make_shared<RailMap>(std::move(spots));
  }

  /// Why some message cannot be delivered, if one cannot.
  [[nodiscard]] std::optional<std::string> obstacle(const RailMap* rails) const {
    for (const Traffic& traffic : demand_)
      for (const int receiver : unlike_receivers(traffic.receivers))
        for (int index = 0; index < traffic.senders.count; ++index)
          if (auto found = obstacle(traffic.senders.at(index), receiver, rails)) return found;
    return std::nullopt;
  }

 private:
  /// Receivers on one rail and one network are alike, but for being on the sender's own host. So
  /// two of each kind, on different hosts, stand for all.
  [[nodiscard]] std::vector<int> unlike_receivers(RankSpan receivers) const {
    if (receivers.count == 1) return {receivers.first};
    std::map<std::pair<int, std::vector<int>>, std::vector<int>> hosts_by_kind;
    std::vector<int> unlike;
    for (int index = 0; index < receivers.count; ++index) {
      const Location& at = at_[receivers.at(index)];
      std::vector<int>& hosts =
          hosts_by_kind[{at.rail, reachability_ != nullptr ? reachability_->networks_of(at.nic)
                                                           : std::vector<int>{}}];
      if (hosts.size() == 2 || (!hosts.empty() && hosts.front() == at.host)) continue;
      hosts.push_back(at.host);
      unlike.push_back(receivers.at(index));
    }
    return unlike;
  }

  [[nodiscard]] std::optional<std::string> obstacle(int source, int receiver,
                                                    const RailMap* rails) const {
    const Location& to = at_[receiver];
    if (at_[source].host == to.host) return std::nullopt;
    const auto sender = rails != nullptr ? rails->sender_on(to.rail, source) : source;
    if (!sender)
      return fmt::format(
          "job {} has no rank on rail {} of {} to forward from rank {} to rank {}; use whole "
          "hosts, or keep it on one rail",
          job_.name, to.rail, cluster_.hosts[at_[source].host], job_.ranks[source],
          job_.ranks[receiver]);
    if (reachability_ == nullptr || reachability_->has_path(at_[*sender].nic, to.nic))
      return std::nullopt;
    const bool forwarding_helps = at_[*sender].rail != to.rail && !job_.pattern->is_opaque();
    return fmt::format("job {} sends from {} to {}, and the fabric has no path between them; {}",
                       job_.name, reachability_->name_of(at_[*sender].nic),
                       reachability_->name_of(to.nic),
                       forwarding_helps ? R"(set routing = "rail" to change rails inside the host)"
                                        : "use NICs that can reach each other");
  }

  const Job& job_;
  const Cluster& cluster_;
  const Reachability* reachability_;
  std::vector<Location> at_;
  Demand demand_;
};

}  // namespace

void resolve_routing(Job& job, const JobSettings& settings, const Settings& top,
                     ArmContext& context) {
  const auto parse = [](std::string_view text) {
    return find_named(routings, "routing", text).routing;
  };
  const Routing routing =
      top.get("routing", parse)
          .value_or(context.forwards_where_needed ? Routing::automatic : Routing::direct);
  if (job.pattern->is_opaque() && routing == Routing::rail)
    throw InputError(R"({}: {} chooses its own flows, so they cannot be forwarded; use a pattern )"
                     R"(such as all-to-all, or routing = "auto")",
                     top.place_of("routing"), job.pattern->name);
  // NCCL finds the rails for itself, and forwards between them over NVLink.
  if (!job.transport.traits.runs_schedules) return;
  if (!context.cluster.fabric && routing != Routing::rail) return;
  if (context.cluster.fabric && !context.reachability)
    context.reachability = std::make_shared<Reachability>(*context.cluster.fabric);

  const PathCheck check(job, context);
  const bool forwards =
      routing == Routing::rail ||
      (routing == Routing::automatic && !job.pattern->is_opaque() && check.obstacle(nullptr));
  if (forwards) job.rails = check.rail_map();
  if (const auto obstacle = check.obstacle(job.rails.get()))
    throw InputError("{}: {}", settings.origin, *obstacle);
  if (forwards && routing == Routing::automatic)
    context.note(
        {.code = codes::routing_chosen,
         .subjects = {Subject::of_job(job.name)},
         .summary = fmt::format(
             "{} changes rails inside its hosts, because the fabric has no path between the rails.",
             job.name)});
}

}  // namespace crosstalk
