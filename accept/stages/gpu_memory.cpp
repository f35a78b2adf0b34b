#include <set>

#include "accept/search/test_pool.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

TestPool nic_tests(const TestPool& all, const std::function<bool(int rank)>& is_taken) {
  TestPool pool;
  for (std::size_t i = 0; i < all.tests.size(); ++i) {
    Leg leg = all.legs[i].front();
    if (!is_taken(leg.pair.source) || !is_taken(leg.pair.destination)) continue;
    // Only the NICs are on trial here, in bits a second.
    PathTest& test =
        pool.tests.emplace_back(PathTest{{2 * leg.pair.source, 2 * leg.pair.destination + 1}});
    for (const int direction : leg.path) test.holds.push_back(-1 - direction);
    test.may_collide = all.tests[i].may_collide;
    leg.line_rate.reset();
    pool.legs.push_back({std::move(leg)});
  }
  return pool;
}

}  // namespace

void test_gpu_memory(AcceptContext& context, Prober& prober, const Discovery& found) {
  const TestPool all = single_streams(context, found);
  const double limit = context.limits.min_bandwidth * context.verdict.usual_rate_bps.value_or(0);
  const auto test_rails = [&](const auto& is_taken, std::string_view how) {
    const TestPool pool = nic_tests(all, is_taken);
    Localiser localiser(pool.tests, {}, [&](const std::vector<int>& tests, bool /*is_retest*/) {
      return context.has_time_for("GPU memory")
                 ? std::optional(run_tests(context, prober, pool, tests, "gpu"))
                 : std::nullopt;
    });
    localiser.cover();
    const std::map<int, double> shares = localiser.usual_shares();
    if (shares.empty()) return;
    const double usual = shares.begin()->second;
    if (usual < limit)
      context.verdict.findings.push_back(
          {codes::fabric_wide,
           Severity::error,
           {},
           fmt::format("From GPU memory, {}, most pairs reach only {}.", how, format_rate({usual})),
           "See to GPUDirect RDMA, PCIe ACS, and which NIC each GPU is given."});
    for (const Localiser::Fault& fault :
         localiser.find_faults({{0, context.limits.min_bandwidth * usual}})) {
      Finding finding{.code = codes::slow_gpu_path,
                      .severity = fault.is_confirmed ? Severity::error : Severity::warning,
                      .advice = "See to the PCIe links of that GPU and NIC."};
      for (const int rank : fault.links) finding.subjects.push_back(context.ends[rank].name);
      finding.summary = fmt::format("From GPU memory, {}, {} reaches only {}.", how,
                                    join(finding.subjects, " or "), format_rate({fault.share}));
      context.verdict.findings.push_back(std::move(finding));
    }
    require_settled(context, localiser);
  };
  std::set<int> rails;
  for (const int rank : context.ranks) rails.insert(context.locations[rank].rail);
  for (const int rail : rails)
    test_rails([&](int rank) { return context.locations[rank].rail == rail; },
               fmt::format("with rail {} alone", rail));
  if (rails.size() > 1) test_rails([](int) { return true; }, "with all rails at once");
}

}  // namespace crosstalk
