#include "bench/acceptance/acceptance.hpp"

#include "accept/stages/collectives.hpp"
#include "accept/stages/error_counters.hpp"
#include "accept/stages/host_speed.hpp"
#include "bench/acceptance/probe_job.hpp"
#include "accept/context.hpp"
#include "analysis/stats/statistics.hpp"
#include "bench/bootstrap/control_network.hpp"
#include "bench/bootstrap/launch.hpp"
#include "bench/bootstrap/rank_status.hpp"
#include "bench/checks/all_hosts.hpp"
#include "bench/run/run_plan.hpp"
#include "core/text.hpp"
#include "plan/forecast_findings.hpp"
#include "record/notes.hpp"
#include "record/reader.hpp"

namespace crosstalk {
namespace {

/// Every rank goes through its stages. What they find is whole only on rank 0.
class Acceptance {
 public:
  Acceptance(Launch& launch, const AcceptRequest& request)
      : launch_(launch),
        context_(launch.context),
        request_(request),
        sets_(request.run.scenario.sets),
        memory_(context_),
        survey_{context_,
                limits_,
                memory_.ends,
                verdict_,
                Time::max(),
                request.all_pairs,
                locate_ranks(context_.cluster.fabric.get(), context_.cluster.host_of_rank,
                             context_.cluster.nic_of_rank)} {}

  const Verdict& run() {
    all_or_none(context_.world, [&] { read_settings(); });
    name_parts();
    ErrorGrowth errors(context_, request_.run.switches);
    check_hosts();
    test_fabric();
    enter("running collectives");
    run_plan(launch_, plan_collectives(),
             {[&](RecordHeader& header) {
                for (const JobRow& job : header.jobs)
                  if (job.skips_in_host()) add({in_host_skipped(job.name)});
                describe(header);
              },
              [&](RecordHeader* header) {
                add_by_code(verdict_, errors.finish(survey_.cables, verdict_.untested));
                const auto flaps = context_.world.allgather(launch_.watchdog.flap_count());
                if (header == nullptr) return;
                add_flaps(flaps);
                conclude(*header);
              }});
    return verdict_;
  }

 private:
  void enter(const char* stage) const {
    rank_status.enter(stage);
    if (context_.world.is_first())
      fmt::print(stderr, "crosstalk: [{:.0f} s] {}\n", seconds(now() - began_), stage);
  }

  void add(const std::vector<Finding>& findings) {
    verdict_.findings.insert(verdict_.findings.end(), findings.begin(), findings.end());
  }

  void read_settings() {
    limits_.take_from(sets_);
    if (!request_.budget.empty())
      survey_.deadline =
          began_ + located("--budget", [&] { return parse_duration(request_.budget); });
    if (!request_.baseline.empty() && context_.world.is_first())
      located("--baseline",
              [&] { limits_.take_baseline(RecordReader(request_.baseline).header()); });
    sample_ = sample_arm(context_, sets_);
    const TransportOptions& options = sample_.jobs.front().transport;
    if (options.name == "ucx" || options.name == "shm")
      throw InputError(
          "accept must be able to give up on a dead pair, which {} cannot; use verbs, tcp or mpi",
          options.name);
    if (options.flows > 1 || is_steered(options.paths))
      throw InputError(
          "each of accept's tests is one flow on a path that it chooses; leave flows and paths "
          "unset");
    check_control_nic(context_, {.arms = {sample_}});
    rank_status.set_timeouts(sample_.timing.timeout, 2 * sample_.timing.timeout);
  }

  void name_parts() {
    verdict_.hosts = context_.cluster.hosts;
    verdict_.emulated = context_.emulated;
    std::optional<Adjacency> adjacency;
    if (survey_.blueprint() != nullptr) adjacency.emplace(*survey_.blueprint());
    std::vector<double> rates;
    for (std::size_t rank = 0; rank < memory_.ends.size(); ++rank) {
      const TraceEnd& end = memory_.ends[rank];
      const auto cables =
          adjacency ? adjacency->all(end.nic) : std::span<const Adjacency::Neighbour>{};
      survey_.cables.push_back(cables.size() == 1 ? survey_.links.name(cables.front().link)
                                                  : end.name);
      verdict_.nics.push_back(end.name);
      for (const auto& cable : cables) {
        verdict_.host_of[survey_.links.name(cable.link)] = end.host;
        if (const auto rate = survey_.links.rate(cable.link))
          rates.push_back(rate->bits_per_second);
      }
      for (const std::string& name :
           {end.host, end.name, end.host + '/' + context_.ranks[rank].nic_label()})
        verdict_.host_of[name] = end.host;
    }
    if (!rates.empty()) survey_.planned_host_rate = Rate{lower_median(rates)};
  }

  void check_hosts() {
    enter("checking the hosts");
    add(launch_.fabric_notes);
    add(context_.notes);
    launch_.fabric_notes.clear();
    const auto faults =
        context_.world.gather_text(context_.nic.is_up || !context_.nic.absent_because.empty() ? ""
                                   : context_.nic.rdma ? context_.nic.rdma->state
                                                       : "down");
    std::vector<Finding> findings =
        check_all_hosts(context_, sample_.jobs.front(), context_.nic.is_up).findings;
    std::vector<Finding> dead;
    for (std::size_t rank = 0; rank < faults.size(); ++rank) {
      if (faults[rank].empty()) continue;
      const std::string nic = context_.ranks[rank].host + '/' + context_.ranks[rank].nic_label();
      std::erase_if(findings, [&](const Finding& found) {
        return found.code == codes::link_down && std::ranges::count(found.subjects, nic) > 0;
      });
      dead.push_back({codes::link_down,
                      Severity::error,
                      {survey_.cable_of(static_cast<int>(rank))},
                      fmt::format("The link of {} is {}.", nic, faults[rank]),
                      "See to its cable and its switch port."});
    }
    add_by_code(verdict_, findings);
    add_unless_widespread(verdict_, merge_findings(dead), context_.world.size(),
                          "NICs have no link");
    if (context_.control_nic.empty() && sample_.jobs.front().transport.name != "mpi")
      if (const auto warning = find_mpi_on_fabric(context_, Severity::warning)) add({*warning});
    const std::set<int> slow = find_slow_hosts(context_, limits_, verdict_);
    is_fit_ =
        context_.nic.is_up && !slow.contains(context_.cluster.host_of_rank[context_.world.rank()]);
  }

  /// On a single host, each RDMA port stands for a host.
  void choose_ranks(const Job& job) {
    const bool by_port = context_.cluster.hosts.size() == 1 && job.transport.name == "verbs";
    std::set<int> nics;
    survey_.ranks.clear();
    for (const int rank : job.ranks) {
      Location& at = survey_.locations[rank];
      if (nics.insert(at.nic).second) survey_.ranks.push_back(rank);
      if (by_port) at = {.host = at.nic, .nic = at.nic};
    }
    std::ranges::sort(survey_.ranks, {}, [&](int rank) {
      const Location& at = survey_.locations[rank];
      return std::tuple(at.pod, at.rack, at.nic);
    });
  }

  void test_fabric() {
    constexpr int tries_in_a_timeout = 15;
    const Duration probe_timeout = sample_.timing.timeout / tries_in_a_timeout;
    const ProbeJob membership(context_, sample_.jobs.front(), is_fit_);
    const ProbeEndpoint own = membership.for_loads(probe_timeout);
    Prober prober(own, memory_);
    PathFinder finder(prober, memory_, own, survey_.links, sample_.traces);
    const Discovery* found = nullptr;
    prober.run([&] {
      choose_ranks(membership.job());
      enter("reaching every NIC");
      test_reach(survey_, prober);
      enter("tracing paths");
      std::vector<PathQuery> queries;
      queries.reserve(survey_.reachable.size());
      for (const RankPair& pair : survey_.reachable) {
        const int entropy_indices = survey_.added_pairs.contains(pair) ? 1 : 64;
        queries.push_back(
            {{{pair.source, pair.destination, 0}, entropy_indices}, &membership.job().transport});
      }
      if (!survey_.has_time_for("the wiring and the links")) queries.clear();
      found = &finder.find(queries);
      if (queries.empty())
        return verdict_.untested.push_back(
            "the fabric, because no two sound NICs of different hosts were reached");
      check_wiring(survey_, *found);
      for (const auto& [link, cable] : found->map.cables)
        if (cable.rank >= 0)
          verdict_.host_of[survey_.links.name(link)] = memory_.ends[cable.rank].host;
      enter("loading every link");
      test_bandwidth(survey_, prober, *found);
    });
    if (membership.is_member())
      launch_.watchdog.count_reported(membership.membership().transport->take_events());
    test_gpus(membership.is_member(), probe_timeout, found);
  }

  void test_gpus(bool takes_part, Duration probe_timeout, const Discovery* found) {
    Job job = sample_.jobs.front();
    if (context_.world.min(context_.gpu.visible) == 0 || job.transport.name == "tcp") {
      verdict_.untested.emplace_back(
          "GPU memory and NCCL, because they take a GPU and RDMA on every host");
      return;
    }
    enter("testing GPU memory");
    job.transport.memory = Memory::cuda;
    const ProbeJob membership(context_, job, takes_part);
    const auto refusals = context_.world.gather_text(membership.refusal());
    const ProbeEndpoint own = membership.for_loads(probe_timeout);
    Prober prober(own, memory_);
    prober.run([&] {
      std::vector<Finding> findings;
      for (std::size_t rank = 0; rank < refusals.size(); ++rank)
        if (!refusals[rank].empty())
          findings.push_back({codes::cannot_run,
                              Severity::error,
                              {verdict_.nics[rank]},
                              fmt::format("{} cannot send from GPU memory: {}.",
                                          verdict_.nics[rank], refusals[rank])});
      add_unless_widespread(verdict_, findings, context_.world.size(),
                            "NICs cannot reach GPU memory");
      if (findings.empty() && verdict_.usual_rate_bps) test_gpu_memory(survey_, prober, *found);
    });
    const std::vector<int> hosts = sound_hosts();
    test_nccl(context_,
              std::ranges::count(hosts, context_.cluster.host_of_rank[context_.world.rank()]) > 0,
              verdict_);
  }

  /// Collective. None where a job could hang on what no finding pins on a host.
  std::vector<int> sound_hosts() {
    const std::vector<std::string> faulty = verdict_.hosts_to_drain();
    const bool may_hang = std::ranges::any_of(verdict_.findings, [&](const Finding& finding) {
      const bool passes_nothing =
          finding.code == codes::unreachable ||
          (finding.code == codes::slow_link && finding.evidence.at("share_of_usual") == 0);
      return finding.code == codes::fabric_wide ||
             (passes_nothing && !verdict_.host_of.contains(finding.subjects.front()));
    });
    // Should a job hang all the same, this much is not lost.
    if (context_.world.is_first() && !verdict_.passed())
      fmt::print(stderr, "crosstalk: so far, {}\n", printable(verdict_.sentence()));
    std::vector<int> hosts;
    for (int host = 0; host < std::ssize(verdict_.hosts) && !may_hang; ++host)
      if (std::ranges::count(faulty, verdict_.hosts[host]) == 0) hosts.push_back(host);
    if (!survey_.has_time_for("the collectives")) hosts.clear();
    context_.world.broadcast_values(hosts);
    return hosts;
  }

  Plan plan_collectives() {
    const std::vector<int> hosts = sound_hosts();
    context_.world.broadcast_value(survey_.has_separate_rails);
    const bool can_run = hosts.size() > 1 || (context_.cluster.hosts.size() == 1 &&
                                              !hosts.empty() && context_.world.size() > 1);
    if (!can_run) {
      if (now() < survey_.deadline)
        verdict_.untested.emplace_back(
            "the collectives, because they take a sound fabric and two sound hosts");
      return {.trials = 1, .arms = {sample_}};
    }
    Plan plan;
    all_or_none(context_.world, [&] {
      plan = make_plan(collectives_on(context_, hosts, survey_.has_separate_rails, sets_, verdict_),
                       context_.cluster, launch_.inputs);
    });
    plan.notes.clear();
    return plan;
  }

  /// Not every NIC counts its flaps, so those that the watchdogs saw are added.
  void add_flaps(const std::vector<int>& flaps) {
    const auto is_named = [&](int rank) {
      return std::ranges::any_of(verdict_.findings, [&](const Finding& found) {
        return found.code == codes::link_flap &&
               found.subjects == std::vector{survey_.cable_of(rank)};
      });
    };
    for (int rank = 0; rank < std::ssize(flaps); ++rank)
      if (flaps[rank] > 0 && !is_named(rank))
        add({{codes::link_flap,
              Severity::error,
              {survey_.cable_of(rank)},
              fmt::format("The link of {} went down and came back during the test.",
                          verdict_.nics[rank]),
              "Clean or replace the cable and its transceivers.",
              {{"flaps", flaps[rank]}}}});
  }

  /// Should the collectives hang, the record has what was found before them.
  void describe(RecordHeader& header) const {
    header.pairs = verdict_.pairs;
    header.notes.clear();
    for (const Finding& finding : verdict_.findings) header.notes.push_back(note_of(finding));
  }

  void conclude(RecordHeader& header) {
    if (verdict_.links == 0 && verdict_.hosts.size() == 1)
      add({{codes::one_host, Severity::warning, verdict_.hosts,
            "All ranks are on one host, so no fabric was tested.",
            "Launch on several hosts, one rank on each NIC."}});
    verdict_.findings = merge_findings(verdict_.findings);
    verdict_.seconds = seconds(now() - began_);
    describe(header);
    for (const std::string& what : verdict_.untested)
      header.notes.push_back(
          note_of({.code = codes::untested, .summary = fmt::format("Not tested: {}.", what)}));
    header.about.push_back({"verdict", verdict_.sentence()});
    if (verdict_.usual_rate_bps)
      header.about.push_back({usual_rate_key, fmt::format("{}", *verdict_.usual_rate_bps)});
    if (verdict_.usual_latency_s)
      header.about.push_back({usual_latency_key, fmt::format("{}", *verdict_.usual_latency_s)});
  }

  Launch& launch_;
  RankContext& context_;
  const AcceptRequest& request_;
  std::vector<std::string> sets_;
  Time began_ = now();
  Limits limits_;
  Verdict verdict_;
  ProbeMemory memory_;
  Survey survey_;
  Arm sample_;
  bool is_fit_ = false;
};

}  // namespace

bool Survey::has_time_for(const std::string& what) {
  if (now() < deadline) return true;
  const std::string note = what + ", because the budget ran out";
  if (std::ranges::count(verdict.untested, note) == 0) verdict.untested.push_back(note);
  verdict.findings.push_back({codes::budget_spent,
                              Severity::error,
                              {},
                              "The budget ran out before every test had run.",
                              "Raise --budget."});
  return false;
}

ExitStatus run_acceptance(const AcceptRequest& request, const AcceptOutputs& outputs) {
  bool has_failed = false;
  const ExitStatus status = run_launched(request.run, [&](Launch& launch) {
    const RankContext& context = launch.context;
    all_or_none(context.world, [&] {
      if (!context.world.is_first()) return;
      check_output_path(request.run.output, request.run.existing);
      outputs.check(context.cluster.fabric != nullptr);
    });
    Acceptance acceptance(launch, request);
    const Verdict& verdict = acceptance.run();
    all_or_none(context.world, [&] {
      if (context.world.is_first()) outputs.write(verdict, context.cluster.fabric.get());
    });
    has_failed = !verdict.passed();
    context.world.broadcast_value(has_failed);
  });
  return status == ExitStatus::fine && has_failed ? ExitStatus::finding : status;
}

}  // namespace crosstalk
