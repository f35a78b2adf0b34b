#include "accept/search/majority.hpp"

#include <algorithm>

#include "analysis/stats/statistics.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

Finding passes_only_pings(const std::vector<PairRow>& rows) {
  const auto failed =
      std::ranges::find_if(rows, [](const PairRow& row) { return row.error.has_value(); });
  return {codes::fabric_wide,
          Severity::error,
          {},
          fmt::format("Many pairs answer pings, but no stream gets through between them{}.",
                      failed != rows.end() ? ": " + *failed->error : ""),
          "Check that no switch has a smaller MTU than the NICs.",
          {{"usual_rate_bps", 0}}};
}

double upper_rate_bps(const std::vector<PairRow>& rows) {
  std::vector<double> rates;
  rates.reserve(rows.size());
  for (const PairRow& row : rows) rates.push_back(row.rate_bps.value_or(0));
  return upper_quartile(std::move(rates));
}

}  // namespace

Majority judge_majority(const AcceptContext& context, const TestPool& pool, Localiser& localiser,
                        const std::vector<PairRow>& rows) {
  using enum Majority::Outcome;
  constexpr double long_wait = 0.25;
  const std::map<int, double> usual = localiser.usual_shares();
  if (std::ranges::any_of(usual, [](const auto& kind) { return kind.second == 0; }))
    return {fails, passes_only_pings(rows)};

  const Limits& limits = context.limits();
  const auto& line_rate = pool.legs.front().front().line_rate;
  if (!limits.usual_rate_bps && !line_rate) return {};
  const double share = usual.begin()->second;
  const bool may_have_collided = std::ranges::any_of(pool.tests, &PathTest::may_collide);
  const double rate = limits.usual_rate_bps && !may_have_collided ? upper_rate_bps(rows)
                                                                  : share * pool.line_rate_bps(0);
  const double expected = limits.usual_rate_bps.value_or(pool.line_rate_bps(0));
  const double least =
      expected * (limits.usual_rate_bps ? limits.min_bandwidth : limits.min_line_rate);
  if (rate >= least) return {};

  Finding finding{
      .code = codes::fabric_wide,
      .severity = Severity::error,
      .summary =
          limits.usual_rate_bps
              ? fmt::format("Most pairs reach {}, and reached {} in the baseline",
                            format_rate({rate}), format_rate({expected}))
              : fmt::format("Most pairs reach {}, {:.0f}% of line rate ({}); the limit is {:.0f}%",
                            format_rate({rate}), 100 * share, format_rate({expected}),
                            100 * limits.min_line_rate),
      .advice =
          limits.usual_rate_bps
              ? "Check what has changed everywhere: firmware, settings, or other traffic."
              : "Check the MTU, PCIe and PFC settings with `crosstalk doctor`. Where one stream "
                "cannot fill a link, try --set qps=4 over verbs, or lower min_line_rate over tcp.",
      .evidence = {{"usual_rate_bps", rate}, {"measured_bps", rate}, {"expected_bps", expected}}};
  const auto alone = localiser.try_alone();
  const double alone_bps = alone ? alone->share * rate / share : 0;
  finding.summary +=
      alone ? fmt::format(". Alone, one reaches {}.", format_rate({alone_bps})) : ".";
  const bool is_fast_alone = alone_bps >= least;
  if (is_fast_alone ? std::ranges::all_of(context.cluster.rank_rows, &RankRow::has_core)
                    : !alone || alone->cpu_wait < long_wait) {
    if (is_fast_alone)
      finding.advice =
          "Check what the streams share: a PCIe link or memory in each host, a switch's capacity, "
          "or other traffic.";
    return {fails, std::move(finding)};
  }
  finding.code = codes::cpu_bound;
  finding.severity = is_fast_alone ? Severity::warning : Severity::error;
  finding.summary += is_fast_alone
                         ? " The ranks share their cores, so slow streams ran again among fewer."
                         : fmt::format(
                               " Its ranks waited for a core {:.0f}% of the time, so no link "
                               "was judged.",
                               100 * alone->cpu_wait);
  finding.advice = "Give each rank a core, and stop other work on the hosts.";
  return {is_fast_alone ? passes_alone : lacked_cpu, std::move(finding)};
}

}  // namespace crosstalk
