#include <algorithm>

#include "accept/gpu_ranks.hpp"
#include "accept/search/pool_runner.hpp"
#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Only the GPUs and their NICs are on trial, so a test's parts are its two ranks, as if each were
/// a link. It takes only paths whose links passed from host memory.
class GpuMemoryTest {
 public:
  GpuMemoryTest(const StageInput& input, std::set<int> ranks, StageResult& result)
      : input_(input),
        ranks_(std::move(ranks)),
        context_(input.context),
        reach_(*input.earlier.reach),
        from_host_(*input.earlier.bandwidth),
        links_(input.earlier.paths->links),
        all_(single_streams(input, links_)),
        usable_(usable_tests()),
        result_(result) {}

  void run() {
    std::set<int> rails;
    for (const int rank : reach_.ranks) rails.insert(reach_.locations[rank].rail);
    for (const int rail : rails)
      if (rails.size() == 1 || !context_.settings.is_quick)
        test(tests_on(rail), fmt::format("with rail {} alone", rail));
    if (rails.size() > 1) test(tests_on(std::nullopt), "with all rails at once");

    std::vector<std::string> left_out;
    for (const int rank : reach_.ranks)
      if (ranks_.contains(rank) && !tested_.contains(rank))
        left_out.push_back(context_.describe_port(rank));
    if (!left_out.empty())
      result_.leave_untested(fmt::format(
          "GPU memory through {}, because no healthy path leads there", some_of(left_out)));
  }

 private:
  /// A few paths of each pair are enough to find room for all pairs at once.
  [[nodiscard]] std::vector<std::size_t> usable_tests() const {
    constexpr int most_paths = 3;
    std::vector<std::size_t> usable;
    int paths = 0;
    for (std::size_t i = 0; i < all_.tests.size(); ++i) {
      const RankPair pair = all_.legs[i].front().pair;
      if (i > 0 && pair != all_.legs[i - 1].front().pair) paths = 0;
      if (from_host_.is_healthy[i] && ++paths <= most_paths && ranks_.contains(pair.source) &&
          ranks_.contains(pair.destination))
        usable.push_back(i);
    }
    return usable;
  }

  TestPool tests_on(std::optional<int> rail) {
    const auto is_taken = [&](int rank) { return !rail || reach_.locations[rank].rail == rail; };
    TestPool pool;
    for (const std::size_t i : usable_) {
      const Leg& leg = all_.legs[i].front();
      if (!is_taken(leg.pair.source) || !is_taken(leg.pair.destination)) continue;
      PathTest& test = pool.tests.emplace_back(PathTest{
          .parts = {LinkDirection::up(leg.pair.source), LinkDirection::down(leg.pair.destination)},
          .holds = all_.tests[i].holds,
          .kind = all_.tests[i].kind,
          .may_collide = all_.tests[i].may_collide});
      // Past the ranks' numbers, so that no link is taken for a rank.
      for (const LinkDirection direction : leg.path)
        test.held_links.emplace_back(context_.cluster.ranks() + direction.link(),
                                     direction.is_up());
      pool.legs.push_back({leg});
      tested_.insert({leg.pair.source, leg.pair.destination});
    }
    return pool;
  }

  void test(const TestPool& pool, const std::string& how) {
    PoolRunner runner(input_, links_, pool, {"gpu", "gpu", "GPU memory"}, result_);
    Localiser localiser = runner.localiser();
    const std::map<int, double> usual = measure_majority(localiser);
    if (usual.empty()) return;
    if (const auto kind = slow_kind(usual)) report_majority(pool, *kind, usual.at(*kind), how);
    std::map<int, double> limits = usual;
    for (auto& limit : limits) limit.second *= context_.limits().min_bandwidth;
    for (const Localiser::Fault& fault : localiser.find_faults({limits})) {
      const double share = share_of_kind(usual, pool.tests[fault.best_test].kind);
      report(fault, pool.legs[fault.best_test].front(), share,
             fmt::format("from GPU memory, {}, {}", how, runner.describe(fault, share, "GPUs")));
    }
    runner.require_settled(localiser);
  }

  [[nodiscard]] double host_share(int kind) const {
    return share_of_kind(from_host_.usual_shares, kind);
  }

  [[nodiscard]] std::optional<int> slow_kind(const std::map<int, double>& usual) const {
    for (const auto& [kind, share] : usual)
      if (share < context_.limits().min_bandwidth * host_share(kind)) return kind;
    return std::nullopt;
  }

  /// One round may load every GPU, and one stall then slows them all.
  std::map<int, double> measure_majority(Localiser& localiser) const {
    constexpr int most_passes = 3;
    for (int pass = 1;; ++pass) {
      localiser.cover();
      std::map<int, double> usual = localiser.usual_shares();
      if (pass == most_passes || !slow_kind(usual)) return usual;
    }
  }

  void report_majority(const TestPool& pool, int kind, double share, const std::string& how) {
    const double line_rate = pool.line_rate_bps(0);
    result_.findings.push_back(
        {codes::fabric_wide,
         Severity::error,
         {},
         fmt::format("From GPU memory, {}, most pairs reach {}, against {} from host memory.", how,
                     format_rate({share * line_rate}), format_rate({host_share(kind) * line_rate})),
         "Check GPUDirect RDMA, PCIe ACS, and which NIC each GPU is given: `crosstalk doctor --set "
         "memory=cuda`."});
  }

  void report(const Localiser::Fault& fault, const Leg& leg, double usual,
              const std::string& measured) {
    Finding finding{
        .code = codes::slow_gpu_path,
        .severity = fault.is_confirmed ? Severity::error : Severity::warning,
        .advice =
            "Check the PCIe links of that GPU and NIC: `nvidia-smi topo -m` and `lspci -vv`."};
    if (leg.line_rate)
      finding.evidence = {{"measured_bps", fault.share * leg.line_rate->bits_per_second},
                          {"expected_bps", usual * leg.line_rate->bits_per_second}};
    std::vector<std::string> ports;
    for (const int rank : fault.links) {
      finding.subjects.push_back(context_.nic(rank));
      ports.push_back(context_.describe_port(rank));
    }
    finding.summary = fmt::format("{}: {}.", join(ports, " or "), measured);
    // Both GPUs passed with other peers, so the fault is in the fabric between them.
    if (fault.lies_beyond) {
      // An unknown path may cross a slow link that has been reported already.
      if (!leg.is_known &&
          input_.earlier.has_fault({codes::slow_link, codes::link_loss, codes::link_intermittent}))
        return;
      finding = {codes::slow_link,
                 finding.severity,
                 {Subject::of_path("a path through " + join(names_of(finding.subjects), " and "))},
                 fmt::format("A path between {}: {}.", join(ports, " and "), measured),
                 "Both GPUs are healthy on other paths, so check the links between switches.",
                 {{"share_of_usual", fault.share / usual}, {"slow_tests", fault.tests}}};
    }
    result_.findings.push_back(std::move(finding));
  }

  const StageInput& input_;
  std::set<int> ranks_;  ///< those that can send from their GPUs
  const AcceptContext& context_;
  const NicReach& reach_;
  const LinkBandwidth& from_host_;
  LinkTable links_;
  TestPool all_;
  std::vector<std::size_t> usable_;  ///< of those tests
  std::set<int> tested_;
  StageResult& result_;
};

}  // namespace

/// Runs a kernel on every GPU. Then streams from the memory of those that work: one NIC of each
/// host at a time, and then all at once.
StageResult test_gpu_memory(const StageInput& input) {
  const AcceptContext& context = input.context;
  const std::vector<GpuStatus> gpus = input.prober.try_gpus();
  StageResult result{.findings = gpu_findings(context.cluster, gpus),
                     .untested = gpus_not_tried(context.cluster, gpus)};
  const std::vector<int> usable = ranks_with_usable_gpus(context.cluster, gpus);
  result.has_tested = !usable.empty();
  if (usable.empty()) return result;
  if (context.settings.transport().traits.is_tcp()) {
    result.leave_untested("bandwidth from GPU memory, because it needs RDMA");
    return result;
  }
  std::vector<int> ranks = input.earlier.reach->opened_ranks;
  std::erase_if(ranks, [&](int rank) { return !std::ranges::binary_search(usable, rank); });
  std::set<int> senders(ranks.begin(), ranks.end());
  std::vector<Finding> refused;
  for (const auto& [rank, cause] : input.prober.open_nics(ranks, Memory::cuda)) {
    senders.erase(rank);
    refused.push_back(
        {codes::cannot_run,
         Severity::error,
         {context.nic(rank)},
         fmt::format("{} cannot send from GPU memory: {}.", context.describe_port(rank), cause)});
  }
  add_unless_widespread(result.findings, refused, context.cluster.ranks(),
                        "NICs cannot reach GPU memory");
  if (!refused.empty())
    result.leave_untested(
        "bandwidth from GPU memory through some NICs, because they cannot send from it");
  if (input.earlier.bandwidth) GpuMemoryTest(input, std::move(senders), result).run();
  return result;
}

}  // namespace crosstalk
