#include "probing/trial_routing.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "probing/steering_streams.hpp"

namespace crosstalk {
namespace {

std::string hops_of(const Trace& trace) {
  std::vector<std::string> addresses(trace.hops.size());
  std::ranges::transform(trace.hops, addresses.begin(), &Hop::address);
  return join(addresses, "\n");
}

class RoutingPlanner {
 public:
  RoutingPlanner(const Arm& arm, const ClusterView& cluster, Prober& prober, LinkTable& links,
                 std::vector<Flow> flows)
      : arm_(arm),
        cluster_(cluster),
        prober_(prober),
        ends_(cluster.trace_ends()),
        terms_{arm, cluster, links, cluster.is_infiniband},
        finder_(prober, cluster, ends_, links, arm.traces),
        flows_(std::move(flows)),
        chosen_(flows_.size()) {}

  TrialRouting plan(bool checks) && {
    discover([](const Flow&) { return true; }, false);
    if (arm_.has_steering()) steer(checks);
    const std::vector<bool> meets = meets_other_jobs();
    // Whether a flow that meets another job's had a free path takes more than its own trace.
    if (!arm_.has_steering() && std::ranges::count(meets, true) > 0)
      discover([&](const Flow& flow) { return meets[&flow - flows_.data()]; }, true);
    describe();
    count_untraced();
    return std::move(routing_);
  }

 private:
  [[nodiscard]] const TransportOptions& options_of(const Flow& flow) const {
    return arm_.jobs[flow.job].transport;
  }
  [[nodiscard]] bool steers(const Flow& flow) const { return is_steered(options_of(flow).paths); }
  [[nodiscard]] const KnownPaths& known(const Flow& flow) const {
    return found_.flows.at(flow.key);
  }

  template <class Test>
  void discover(Test is_asked, bool wants_all) {
    std::vector<PathQuery> queries;
    for (const Flow& flow : flows_) {
      const Paths policy = options_of(flow).paths;
      const int entropy_indices =
          entropy_indices_for(wants_all && !steers(flow) ? Paths::disjoint : policy);
      if (is_asked(flow)) queries.push_back({{flow.key, entropy_indices}, &options_of(flow)});
    }
    finder_.find(queries, found_);
    for (Flow& flow : flows_) {
      // A flow that is not steered takes its first entropy index, so another's path is not its own.
      const bool is_known = steers(flow) || (!known(flow).entropy_indices.empty() &&
                                             known(flow).entropy_indices.front() == 0);
      flow.paths = is_known ? known(flow).paths : std::vector<Path>{};
    }
  }

  void conclude(SteeringOutcome outcome) {
    routing_.check = outcome.check;
    routing_.note = std::move(outcome.note);
  }

  /// An overlay hides its paths from probes, so one traced path need not be the only one.
  [[nodiscard]] bool hides_paths() const {
    const Cluster& cluster = cluster_;
    std::optional<Routes> routes;
    if (cluster.fabric) routes.emplace(*cluster.fabric);
    std::set<RankPair> neighbours;
    for (const Trace& trace : found_.traces)
      if (trace.is_whole && trace.hops.empty())
        neighbours.insert({trace.source, trace.destination});
    const bool any_has_choice = std::ranges::any_of(flows_, &Flow::has_choice);
    return std::ranges::any_of(flows_, [&](const Flow& flow) {
      if (!steers(flow)) return false;
      if (flow.paths.empty())
        return !any_has_choice || !neighbours.contains({flow.key.source, flow.key.destination});
      const bool is_as_planned = std::ranges::all_of(
          flow.paths.front(),
          [&](LinkDirection direction) { return terms_.links.is_planned(direction.link()); });
      return !any_has_choice && !is_as_planned && routes &&
             routes
                 ->only_path(cluster.nic_of_rank[flow.key.source],
                             cluster.nic_of_rank[flow.key.destination])
                 .empty();
    });
  }

  void steer(bool checks) {
    const Fabric* fabric = cluster_.fabric.get();
    if (fabric != nullptr && fabric->forwarding == Forwarding::adaptive)
      return conclude(
          {SteeringCheck::failed, "the fabric uses adaptive routing, so a flow has no fixed path"});
    const auto steers_by_lid = [&](const Flow& flow) {
      return steers(flow) && options_of(flow).traits.owns_queue_pairs();
    };
    if (cluster_.is_infiniband && cluster_.least_lmc == 0 &&
        std::ranges::any_of(flows_, steers_by_lid))
      return conclude({SteeringCheck::failed, "LMC is 0, so InfiniBand has one path to each port"});
    if (hides_paths()) return search();
    if (std::ranges::none_of(flows_, &Flow::has_choice))
      return conclude({SteeringCheck::unchecked, "each flow has only one path"});
    FlowOptions::Choice choice = FlowOptions(flows_, terms_).choose(prober_.entropy());
    chosen_ = std::move(choice.paths);
    routing_.colliding_flows = choice.crowded;
    routing_.entropy_indices = entropy_indices_of(flows_, chosen_);
    if (!checks) return;
    conclude(check_by_streams(flows_, terms_, prober_,
                              std::bind_front(&RoutingPlanner::entropy_indices_of, this)));
  }

  [[nodiscard]] EntropyIndices entropy_indices_of(const std::vector<Flow>& flows,
                                                  const std::vector<int>& chosen) const {
    EntropyIndices entropy_indices;
    for (std::size_t i = 0; i < flows.size(); ++i)
      if (steers(flows[i]) && chosen[i] < std::ssize(flows[i].paths))
        entropy_indices[flows[i].key] = known(flows[i]).entropy_indices[chosen[i]];
    return with_directions_tied(std::move(entropy_indices), terms_);
  }

  void search() {
    StreamSearch found = search_by_streams(flows_, terms_, ends_, prober_);
    routing_.entropy_indices = std::move(found.entropy_indices);
    routing_.colliding_flows = found.colliding_flows;
    was_measured_ = true;
    conclude(std::move(found.outcome));
  }

  [[nodiscard]] const Path* path_of(std::size_t flow) const {
    const bool is_unsure =
        was_measured_ && steers(flows_[flow]) && known(flows_[flow]).source == PathSource::traced;
    return chosen_[flow] < std::ssize(flows_[flow].paths) && !is_unsure
               ? &flows_[flow].paths[chosen_[flow]]
               : nullptr;
  }

  void count_jobs() {
    jobs_on_.clear();
    for (std::size_t flow = 0; flow < flows_.size(); ++flow)
      if (const Path* path = path_of(flow))
        for (const LinkDirection direction : *path) jobs_on_[direction].insert(flows_[flow].job);
  }

  [[nodiscard]] bool is_free(const Path& path, int job) const {
    return std::ranges::all_of(path, [&](LinkDirection direction) {
      const auto jobs = jobs_on_.find(direction);
      return jobs == jobs_on_.end() || jobs->second == std::set{job};
    });
  }

  std::vector<bool> meets_other_jobs() {
    count_jobs();
    std::vector<bool> meets(flows_.size());
    for (std::size_t flow = 0; flow < flows_.size(); ++flow)
      meets[flow] = path_of(flow) != nullptr && !is_free(*path_of(flow), flows_[flow].job);
    return meets;
  }

  void describe() {
    count_jobs();
    for (std::size_t i = 0; i < flows_.size(); ++i) {
      const Flow& flow = flows_[i];
      auto& [source, row] = routing_.paths[flow.key];
      source = was_measured_ && steers(flow) ? PathSource::measured : PathSource::unknown;
      if (path_of(i) == nullptr) continue;
      source = known(flow).source;
      row.links = terms_.links.text_of(*path_of(i));
      if (source == PathSource::traced)
        row.hops = hops_of(found_.traces[known(flow).traces[chosen_[i]]]);
      const bool has_free = std::ranges::any_of(
          flow.paths, [&](const Path& path) { return is_free(path, flow.job); });
      // Beside steered jobs, a hashed flow's other paths were not looked for.
      if (has_free || steers(flow) || !arm_.has_steering()) row.free_path = has_free;
    }
  }

  void count_untraced() {
    std::set<FlowKey> broken;
    for (const Trace& trace : found_.traces)
      if (!trace.is_whole) broken.insert({trace.source, trace.destination, trace.flow});
    if (found_.traces.empty()) return;
    routing_.untraced_flows = static_cast<int>(std::ranges::count_if(
        flows_, [&](const Flow& flow) { return flow.paths.empty() && broken.contains(flow.key); }));
  }

  const Arm& arm_;
  const ClusterView& cluster_;
  Prober& prober_;
  std::vector<TraceEnd> ends_;
  PathTerms terms_;
  PathFinder finder_;
  Discovery found_;
  std::vector<Flow> flows_;
  std::vector<int> chosen_;
  std::map<LinkDirection, std::set<int>> jobs_on_;
  bool was_measured_ = false;
  TrialRouting routing_{prober_.entropy()};
};

std::optional<std::vector<Flow>> followed_flows(const Arm& arm, const Cluster& cluster) {
  return flows_of(arm, cluster,
                  locate_ranks(cluster.fabric.get(), cluster.host_of_rank, cluster.nic_of_rank),
                  arm.has_steering() ? most_steered_flows : most_followed_flows);
}

}  // namespace

std::string_view name_of(SteeringCheck check) {
  constexpr std::array<std::string_view, 3> names{"held", "failed", "unchecked"};
  return names.at(static_cast<std::size_t>(check));
}

std::optional<PathRow> TrialRouting::row_of(const FlowRow& flow,
                                            const TransportOptions& options) const {
  const FlowKey key{flow.source, flow.destination, flow.flow.value_or(0)};
  const auto planned = paths.find(key);
  if (planned == paths.end() || flow.bytes == 0) return std::nullopt;
  FlowPath path = planned->second;
  // Where another program held the port, the flow took another, and the trace is not its own.
  const int entropy_index = entropy_indices.contains(key) ? entropy_indices.at(key) : 0;
  if (path.source == PathSource::traced && options.traits.is_tcp() &&
      (flow.source_port != source_ports.pick(flow_seed(entropy, key, entropy_index)) ||
       flow.destination_port != listening_ports.pick(listener_seed(entropy, key.destination))))
    path = {};
  PathRow& row = path.row;
  std::tie(row.phase, row.job, row.source, row.destination, row.flow, row.bytes) =
      std::tie(flow.phase, flow.job, key.source, key.destination, key.flow, flow.bytes);
  row.learnt = name_of(path.source);
  return row;
}

void require_steerable(const Arm& arm, const Cluster& cluster) {
  if (arm.has_steering() && !followed_flows(arm, cluster))
    throw InputError(R"(at most {} flows can be steered; use fewer, or paths = "hash")",
                     most_steered_flows);
}

TrialRouting route_trial(const Arm& arm, const ClusterView& cluster, Prober& prober,
                         LinkTable& links, bool checks) {
  auto flows = followed_flows(arm, cluster);
  if (!flows || flows->empty()) return {prober.entropy()};
  TrialRouting routing =
      RoutingPlanner(arm, cluster, prober, links, std::move(*flows)).plan(checks);
  log_verbose("routed {} of {}{}", counted(std::ssize(routing.paths), "flow"), arm.name,
              routing.note ? ": " + *routing.note : "");
  return routing;
}

}  // namespace crosstalk
