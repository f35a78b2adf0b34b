#include <algorithm>

#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "analysis/stats/counter_series.hpp"
#include "analysis/stats/traffic.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr std::string_view cable_fix = "Clean or replace the cable and its optics.";

/// The finding that a counter's growth calls for. Switches name their counters as they please.
std::optional<FindingCode> code_of(const CounterRow& counter) {
  const std::string name = lower(counter.meaning);
  if (counter.gauge.value_or(false)) return std::nullopt;
  if (contains_any(name, "link_down link_recoveries link_error_recovery flap"))
    return codes::link_flap;
  if (contains_any(name, "errors_in rx_errors rcv_errors inerrors symbol_err crc fcs"))
    return codes::link_errors;
  return std::nullopt;
}

/// Nothing for a counter that stayed as it was. `rank` is the one on its port, if any is.
std::optional<Finding> judge_counter(const AcceptContext& context, const CounterRow& counter,
                                     const CounterSeries& series, FindingCode code,
                                     std::optional<int> rank, bool is_of_bond) {
  const std::string place = place_of(counter).name();
  const Subject cable =
      rank ? context.cables[*rank]
           : Subject::of_link(place, counter.on_switch.value_or(false) ? "" : counter.host);
  // Each member of a bond has counters of its own.
  const std::string port = (rank ? context.describe_port(*rank) : place) +
                           (is_of_bond ? fmt::format(" ({})", counter.source) : "");
  if (series.fault() != CounterSeries::Fault::none)
    return Finding{
        code,
        Severity::warning,
        {cable},
        fmt::format("{}: {} {}, so its growth is not known.", port, counter.meaning,
                    series.fault() == CounterSeries::Fault::stuck ? "is saturated"
                                                                  : "was reset during the test"),
        "Clear the counters, and run again."};
  if (series.count() == 0) return std::nullopt;
  return Finding{code,
                 Severity::error,
                 {cable},
                 fmt::format("{}: {} grew by {:.0f} during the test, and should not grow.", port,
                             counter.meaning, series.count()),
                 fmt::format("{}{}", cable_fix,
                             rank ? ' ' + context.advise_on_port(*rank, "its BER and FEC") : ""),
                 {{counter.meaning, series.count()}}};
}

void add_flaps(const AcceptContext& context, const std::vector<int>& flaps,
               std::vector<Finding>& findings) {
  for (int rank = 0; rank < std::ssize(flaps); ++rank) {
    const std::vector cable{context.cables[rank]};
    const auto names_it = [&](const Finding& found) {
      return found.code == codes::link_flap && found.subjects == cable;
    };
    if (flaps[rank] == 0 || std::ranges::any_of(findings, names_it)) continue;
    findings.push_back(
        {codes::link_flap,
         Severity::error,
         cable,
         fmt::format("{}: the link flapped {} during the test.", context.describe_port(rank),
                     counted(flaps[rank], "time")),
         fmt::format("{} {}", cable_fix, context.advise_on_port(rank, "its BER and FEC")),
         {{"flaps", flaps[rank]}}});
  }
}

}  // namespace

/// Judges the error counters of all NICs, and of the switches where they can be read.
StageResult check_error_counters(const StageInput& input) {
  const AcceptContext& context = input.context;
  const ErrorCounters read = input.prober.read_error_counters();
  std::map<Place, std::optional<int>> rank_at;
  for (int rank = 0; rank < context.cluster.ranks(); ++rank)
    rank_at[place_of(context.cluster.rank_rows[rank])] = rank;

  std::vector<Finding> findings;
  bool reads_nics = false;
  bool reads_switches = false;
  for (const auto& [row, samples] : read.samples) {
    const CounterRow& counter = read.counters[row];
    const CounterSeries series(counter, samples);
    const auto code = code_of(counter);
    if (!code || series.fault() == CounterSeries::Fault::unread) continue;
    if (code == codes::link_errors && series.fault() == CounterSeries::Fault::none)
      (counter.on_switch.value_or(false) ? reads_switches : reads_nics) = true;
    const auto rank = rank_at[place_of(counter)];
    const auto& bonds = input.earlier.bonds;
    const bool is_of_bond = rank && bonds && bonds->cable_rates.contains(*rank);
    if (auto finding = judge_counter(context, counter, series, *code, rank, is_of_bond))
      findings.push_back(std::move(*finding));
  }
  StageResult result;
  add_by_code(result.findings, findings, static_cast<int>(context.cluster.hosts.size()));
  add_flaps(context, read.flaps, result.findings);
  if (!reads_nics) result.leave_untested("the NICs' error counters, because they cannot be read");
  if (!reads_switches)
    result.leave_untested(fmt::format("the switches' error counters, because {}",
                                      read.has_switch_command
                                          ? "no series is named like rx_errors, crc or fcs"
                                          : "no --switch-counters command was given"));
  return result;
}

}  // namespace crosstalk
