#include "bench/paths/steering.hpp"

#include <functional>
#include <numeric>
#include <set>

#include "bench/bootstrap/launch.hpp"
#include "probing/path_finder.hpp"
#include "core/text.hpp"
#include "probing/collision_search.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

constexpr LoadPlan probe_load{.warmup = 60ms, .window = 100ms};
constexpr std::int64_t most_followed_flows = 1 << 14;

bool has_choice(const Flow& flow) { return flow.paths.size() > 1; }

/// The leader's work for one arm and trial.
class RoutingPlanner {
 public:
  RoutingPlanner(const Arm& arm, const ProbeEndpoint& own, Prober& prober,
                 const ProbeMemory& memory, LinkTable& links, std::vector<Flow> flows)
      : arm_(arm),
        own_(own),
        prober_(prober),
        memory_(memory),
        terms_{arm, own.context.cluster, links, memory.is_infiniband},
        finder_(prober, memory, own, links, arm.traces),
        flows_(std::move(flows)),
        chosen_(flows_.size()) {}

  TrialRouting plan(bool checks) && {
    discover([](const Flow&) { return false; });
    if (arm_.has_steering()) steer(checks);
    const std::vector<bool> meets = meets_other_jobs();
    // Whether a flow that meets another job's had a free path takes more than its own draw.
    if (!arm_.has_steering() && std::ranges::count(meets, true) > 0)
      discover([&](const Flow& flow) { return meets[&flow - flows_.data()]; });
    describe();
    return std::move(routing_);
  }

 private:
  [[nodiscard]] const TransportOptions& options_of(const Flow& flow) const {
    return arm_.jobs[flow.job].transport;
  }
  [[nodiscard]] bool steers(const Flow& flow) const { return is_steered(options_of(flow).paths); }
  [[nodiscard]] const KnownPaths& known(const Flow& flow) const {
    return found_->flows.at(flow.key);
  }

  template <class Test>
  void discover(Test wants_all) {
    std::vector<PathQuery> queries;
    for (const Flow& flow : flows_) {
      const Paths policy = options_of(flow).paths;
      const int entropy_indices = policy == Paths::pinned || policy == Paths::collide ? 512
                                  : steers(flow) || wants_all(flow)                   ? 64
                                                                                      : 1;
      if (found_ == nullptr || wants_all(flow))
        queries.push_back({{flow.key, entropy_indices}, &options_of(flow)});
    }
    found_ = &finder_.find(queries);
    for (Flow& flow : flows_) {
      // A flow that is not steered takes its first draw, so another's path is not its own.
      const bool is_known = steers(flow) || (!known(flow).entropy_indices.empty() &&
                                             known(flow).entropy_indices.front() == 0);
      flow.paths = is_known ? known(flow).paths : std::vector<Path>{};
    }
  }

  void conclude(const char* verdict, std::string note) {
    routing_.verdict = verdict;
    routing_.note = std::move(note);
  }

  /// An overlay hides its paths from probes, so one traced path need not be the only one.
  [[nodiscard]] bool hides_paths() const {
    const Cluster& cluster = own_.context.cluster;
    std::optional<Routes> routes;
    if (cluster.fabric) routes.emplace(*cluster.fabric);
    std::set<RankPair> neighbours;
    for (const Trace& trace : found_->traces)
      if (trace.is_whole && trace.hops.empty())
        neighbours.insert({trace.source, trace.destination});
    const bool any_has_choice = std::ranges::any_of(flows_, has_choice);
    return std::ranges::any_of(flows_, [&](const Flow& flow) {
      if (!steers(flow)) return false;
      if (flow.paths.empty())
        return !any_has_choice || !neighbours.contains({flow.key.source, flow.key.destination});
      const bool is_as_planned = std::ranges::all_of(flow.paths.front(), [&](int direction) {
        return terms_.links.is_planned(direction / 2);
      });
      return !any_has_choice && !is_as_planned && routes &&
             routes
                 ->only_path(cluster.nic_of_rank[flow.key.source],
                             cluster.nic_of_rank[flow.key.destination])
                 .empty();
    });
  }

  void steer(bool checks) {
    const Fabric* fabric = own_.context.cluster.fabric.get();
    if (fabric != nullptr && fabric->forwarding == Forwarding::adaptive)
      return conclude("failed", "the fabric routes adaptively, so a flow has no path of its own");
    const auto is_verbs = [&](const Flow& flow) {
      return steers(flow) && options_of(flow).name == "verbs";
    };
    if (memory_.is_infiniband && memory_.lmc == 0 && std::ranges::any_of(flows_, is_verbs))
      return conclude("failed", "LMC is 0, so InfiniBand has one path to each port");
    if (hides_paths()) return search();
    if (std::ranges::none_of(flows_, has_choice))
      return conclude("unchecked", "each flow has only one path");
    chosen_ = FlowOptions(flows_, terms_).choose(own_.entropy).paths;
    routing_.entropy_indices = entropy_indices_of(flows_, chosen_);
    if (checks) check();
  }

  [[nodiscard]] EntropyIndices tied(EntropyIndices entropy_indices) const {
    for (const auto& [key, entropy_index] :
         terms_.ties_directions ? EntropyIndices(entropy_indices) : EntropyIndices{})
      entropy_indices[{key.destination, key.source, key.flow}] = entropy_indices[key];
    return entropy_indices;
  }

  [[nodiscard]] EntropyIndices entropy_indices_of(const std::vector<Flow>& flows,
                                                  const std::vector<int>& chosen) const {
    EntropyIndices entropy_indices;
    for (std::size_t i = 0; i < flows.size(); ++i)
      if (steers(flows[i]) && chosen[i] < std::ssize(flows[i].paths))
        entropy_indices[flows[i].key] = known(flows[i]).entropy_indices[chosen[i]];
    return tied(std::move(entropy_indices));
  }

  [[nodiscard]] std::vector<RankPair> pairs_of(const std::vector<Flow>& flows) const {
    std::vector<RankPair> loaded;
    for (const Flow& flow : flows)
      if (flow.key.flow == 0 && options_of(flow).paths != Paths::native)
        loaded.push_back({flow.key.source, flow.key.destination});
    return loaded;
  }

  /// Flows sent apart must be faster than flows sent together. This needs no link's rate.
  void check() {
    constexpr double least_contrast = 1.25;
    // Flows within a rack would take up whatever the others leave, and hide the difference.
    std::vector<Flow> tried = flows_;
    std::erase_if(tried, std::not_fn(has_choice));
    const auto apart = FlowOptions(tried, terms_, Paths::disjoint).choose(own_.entropy);
    const auto together = FlowOptions(tried, terms_, Paths::collide).choose(own_.entropy);
    const double expected = apart.pace / together.pace;
    if (expected < least_contrast)
      return conclude("unchecked", "no choice of paths would slow these flows enough to tell");
    const auto total_of = [&](const FlowOptions::Choice& choice) {
      const PairReadings rates =
          prober_.load(probe_load, pairs_of(tried), entropy_indices_of(tried, choice.paths));
      return std::accumulate(rates.begin(), rates.end(), 1.0);
    };
    const double measured = total_of(apart) / total_of(together);
    conclude(measured >= std::min(1 + (expected - 1) / 4, 1.5) ? "held" : "failed",
             fmt::format("flows steered apart went {:.2f} times as fast as flows steered together, "
                         "where {:.2f} was expected",
                         measured, expected));
  }

  void search() {
    const std::vector<RankPair> loaded = pairs_of(flows_);
    std::map<std::pair<std::string, bool>, int> users;
    for (const RankPair& pair : loaded) {
      ++users[{memory_.ends[pair.source].name, true}];
      ++users[{memory_.ends[pair.destination].name, false}];
    }
    std::vector<SearchedPair> searched;
    for (const Flow& flow : flows_) {
      const TransportOptions& options = options_of(flow);
      if (options.paths == Paths::pinned)
        throw InputError(
            "job {} cannot be pinned: that needs its paths, and no probe or table gives them; use "
            "disjoint, which can do without",
            arm_.jobs[flow.job].name);
      if (flow.key.flow != 0 || options.paths == Paths::native) continue;
      const auto [source, destination, number] = flow.key;
      searched.push_back({source, destination, options.flows, options.paths,
                          1.0 / std::max(users[{memory_.ends[source].name, true}],
                                         users[{memory_.ends[destination].name, false}])});
    }
    const double alone = std::max(prober_.load(probe_load, {loaded.front()}, {}).front(), 1.0);
    const SearchResult result =
        search_by_measurement(searched, own_.entropy, [&](const EntropyIndices& entropy_indices) {
          PairReadings rates = prober_.load(probe_load, loaded, tied(entropy_indices));
          for (double& rate : rates) rate /= alone;
          return rates;
        });
    routing_.entropy_indices = tied(result.entropy_indices);
    was_measured_ = true;
    const std::string rounds = counted(result.rounds, "round") + " of measurement";
    if (!result.saw_a_difference)
      conclude("unchecked", "no draw changed any flow's rate, in " + rounds);
    else if (result.is_repeatable)
      conclude("held", "the paths were found in " + rounds);
    else
      conclude("failed",
               "the draws that were found in " + rounds + " did not give the same paths again");
  }

  [[nodiscard]] const Path* path_of(std::size_t flow) const {
    const bool is_unsure =
        was_measured_ && steers(flows_[flow]) && known(flows_[flow]).learnt == "traced";
    return chosen_[flow] < std::ssize(flows_[flow].paths) && !is_unsure
               ? &flows_[flow].paths[chosen_[flow]]
               : nullptr;
  }

  void count_jobs() {
    jobs_on_.clear();
    for (std::size_t flow = 0; flow < flows_.size(); ++flow)
      if (const Path* path = path_of(flow))
        for (const int direction : *path) jobs_on_[direction].insert(flows_[flow].job);
  }

  [[nodiscard]] bool is_free(const Path& path, int job) const {
    return std::ranges::all_of(path, [&](int direction) {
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
      PathRow& row = routing_.paths[flow.key];
      row.learnt = was_measured_ && steers(flow) ? "measured" : "unknown";
      if (path_of(i) == nullptr) continue;
      row.learnt = known(flow).learnt;
      row.links = terms_.links.text_of(*path_of(i));
      if (row.learnt == "traced") row.hops = known(flow).hops[chosen_[i]];
      const bool has_free = std::ranges::any_of(
          flow.paths, [&](const Path& path) { return is_free(path, flow.job); });
      // Beside steered jobs, a hashed flow's other paths were not looked for.
      if (has_free || steers(flow) || !arm_.has_steering()) row.free_path = has_free;
    }
  }

  const Arm& arm_;
  const ProbeEndpoint& own_;
  Prober& prober_;
  const ProbeMemory& memory_;
  PathTerms terms_;
  PathFinder finder_;
  const Discovery* found_ = nullptr;
  std::vector<Flow> flows_;
  std::vector<int> chosen_;
  std::map<int, std::set<int>> jobs_on_;  ///< by direction
  bool was_measured_ = false;
  TrialRouting routing_;
};

std::optional<std::vector<Flow>> followed_flows(const Arm& arm, const Cluster& cluster) {
  return flows_of(arm, cluster,
                  locate_ranks(cluster.fabric.get(), cluster.host_of_rank, cluster.nic_of_rank),
                  arm.has_steering() ? most_steered_flows : most_followed_flows);
}

}  // namespace

std::optional<PathRow> TrialRouting::row_of(const FlowRow& flow,
                                            const TransportOptions& options) const {
  const FlowKey key{flow.source, flow.destination, flow.flow.value_or(0)};
  const auto planned = paths.find(key);
  if (planned == paths.end() || flow.bytes == 0) return std::nullopt;
  PathRow row = planned->second;
  // A port that another program held was drawn again, and the trace is then another flow's.
  const int entropy_index = entropy_indices.contains(key) ? entropy_indices.at(key) : 0;
  if (row.learnt == "traced" && options.name == "tcp" &&
      (flow.source_port != source_ports.pick(flow_seed(entropy, key, entropy_index)) ||
       flow.destination_port != listening_ports.pick(listener_seed(entropy, key.destination))))
    row = {.learnt = "unknown"};
  std::tie(row.phase, row.job, row.source, row.destination, row.flow, row.bytes) =
      std::tie(flow.phase, flow.job, key.source, key.destination, key.flow, flow.bytes);
  return row;
}

Steering::Steering(const RankContext& context, const Plan& plan, const RankResources& resources)
    : context_(context), plan_(plan), resources_(resources), memory_(context) {
  all_or_none(context.world, [&] {
    if (!context.world.is_first()) return;
    links_.emplace(context.cluster.fabric.get());
    for (const Arm& arm : plan.arms)
      if (arm.has_steering() && !followed_flows(arm, context.cluster))
        throw InputError(R"(at most {} flows can be steered; use fewer, or paths = "hash")",
                         most_steered_flows);
  });
}

const TrialRouting& Steering::routing_of(const Phase& phase) {
  constexpr int checked_trials = 3;
  if (std::exchange(trial_, phase.trial) != phase.trial) routings_.clear();
  const auto [entry, is_new] = routings_.try_emplace(phase.arm);
  TrialRouting& routing = entry->second;
  if (!is_new) return routing;

  const Arm& arm = plan_.arms[phase.arm];
  const auto& membership = resources_.by_arm[phase.arm];
  const bool probes = membership && membership->transport != nullptr &&
                      arm.jobs[membership->job].transport.paths != Paths::native;
  const ProbeEndpoint own{context_, probes ? &arm.jobs[membership->job] : nullptr,
                          probes ? &*membership : nullptr, plan_.flow_entropy(phase.trial),
                          arm.timing.timeout};
  Prober prober(own, memory_);
  prober.run([&] {
    if (auto flows = followed_flows(arm, context_.cluster); flows && !flows->empty())
      routing = RoutingPlanner(arm, own, prober, memory_, *links_, std::move(*flows))
                    .plan(phase.trial < checked_trials);
  });
  routing.entropy = own.entropy;
  routing.entropy_indices = share_entropy_indices(context_.world, routing.entropy_indices);
  return routing;
}

}  // namespace crosstalk
