#include <algorithm>
#include <array>

#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "analysis/stats/counter_series.hpp"
#include "analysis/stats/traffic.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr std::string_view cable_fix = "Clean or replace the cable and its optics.";

enum class Rule {
  never_grows,
  bit_errors,
  local_loss,
  path_loss,  ///< anywhere between the NIC and its peers
  packets
};

struct CounterRule {
  std::string_view meaning;
  Rule rule;
  FindingCode code;
};

constexpr auto counter_rules = std::to_array<CounterRule>({
    {"link_downs", Rule::never_grows, codes::link_flap},
    {"link_recoveries", Rule::never_grows, codes::link_flap},
    {"errors_in", Rule::never_grows, codes::link_errors},
    {"symbol_errors", Rule::never_grows, codes::link_errors},
    {"integrity_errors", Rule::never_grows, codes::link_errors},
    {"pause_storms", Rule::never_grows, codes::pause_storm},
    {"fec_corrections", Rule::bit_errors, codes::link_errors},
    {"discards_in", Rule::local_loss, codes::link_loss},
    {"discards_out", Rule::local_loss, codes::link_loss},
    {"rdma_discards_in", Rule::local_loss, codes::link_loss},
    {"rdma_discards_out", Rule::local_loss, codes::link_loss},
    {"sequence_naks_in", Rule::path_loss, codes::link_loss},
    {"ack_timeouts", Rule::path_loss, codes::link_loss},
    {"out_of_sequence", Rule::path_loss, codes::link_loss},
    {"rdma_retransmits", Rule::path_loss, codes::link_loss},
    {"rdma_packets_in", Rule::packets},
    {"rdma_packets_out", Rule::packets},
});

class NicCounterCheck {
 public:
  NicCounterCheck(const StageInput& input, const ErrorCounters& read)
      : input_(input), context_(input.context) {
    std::map<Place, int> rank_at;
    for (int rank = 0; rank < context_.cluster.ranks(); ++rank)
      rank_at[place_of(context_.cluster.rank_rows[rank])] = rank;
    for (const auto& [row, samples] : read.samples) {
      const CounterRow& counter = read.counters[row];
      const auto* rule = std::ranges::find(counter_rules, counter.meaning, &CounterRule::meaning);
      if (rule == counter_rules.end()) continue;
      if (const auto rank = rank_at.find(place_of(counter)); rank != rank_at.end())
        take(rank->second, counter, CounterSeries(counter, samples), *rule);
    }
    for (const auto& [rule, counts] : losses_) judge_losses(*rule, counts);
    add_flaps(read.flaps);
  }

  std::vector<Finding> findings;
  bool reads_errors = false;

 private:
  void add(int rank, FindingCode code, Severity severity, const std::string& words,
           const std::string& advice, std::map<std::string, double> evidence = {}) {
    findings.push_back({code,
                        severity,
                        {context_.cables[rank]},
                        fmt::format("{}{}.", context_.describe_port(rank), words),
                        advice,
                        std::move(evidence)});
  }

  [[nodiscard]] std::string cable_advice(int rank) const {
    return fmt::format("{} {}", cable_fix, context_.advise_on_port(rank, "its BER and FEC"));
  }

  void take(int rank, const CounterRow& counter, const CounterSeries& series,
            const CounterRule& rule) {
    using Fault = CounterSeries::Fault;
    // Each member of a bond has counters of its own.
    const auto& bonds = input_.earlier.bonds;
    const std::string name = fmt::format(
        "{}: {}", bonds && bonds->cable_rates.contains(rank) ? " (" + counter.source + ')' : "",
        counter.meaning);
    if (series.fault() != Fault::none) {
      if (rule.rule == Rule::never_grows && series.fault() != Fault::unread)
        add(rank, rule.code, Severity::warning,
            fmt::format(
                "{} {}, so its growth is not known", name,
                series.fault() == Fault::stuck ? "is saturated" : "was reset during the test"),
            "Clear the counters, and run again.");
      return;
    }
    reads_errors =
        reads_errors || (rule.rule == Rule::never_grows && rule.code == codes::link_errors);
    if (rule.rule == Rule::packets)
      packets_[rank] += series.count();
    else if (rule.rule == Rule::bit_errors)
      judge_corrections(rank, name, series);
    else if (rule.rule != Rule::never_grows)
      losses_[&rule][rank] += series.count();
    else if (series.count() > 0)
      add(rank, rule.code, Severity::error,
          fmt::format("{} grew by {:.0f} during the test, and should not grow", name,
                      series.count()),
          rule.code == codes::pause_storm
              ? "The NIC stopped taking packets; check its PCIe link, its firmware and `dmesg`."
              : cable_advice(rank),
          {{counter.meaning, series.count()}});
  }

  /// A link sends bits at its rate whether or not it has traffic.
  void judge_corrections(int rank, const std::string& name, const CounterSeries& series) {
    const auto rate = context_.host_rate();
    if (!rate || series.count() == 0) return;
    const double ber = series.count() / (rate->bits_per_second * series.seconds());
    if (ber > doubtful_raw_ber)
      add(rank, codes::link_errors, ber > highest_raw_ber ? Severity::error : Severity::warning,
          fmt::format("{} show a raw bit error rate of {:.1g}, and the limit is {:g}", name, ber,
                      highest_raw_ber),
          cable_advice(rank), {{"raw_ber", ber}});
  }

  /// A fault elsewhere makes healthy NICs send again, and has been named already.
  void judge_losses(const CounterRule& rule, const std::map<int, double>& counts) {
    constexpr double least_count = 50;
    constexpr double times_the_peers = 10;
    if (rule.rule == Rule::path_loss &&
        input_.earlier.has_fault({codes::link_loss, codes::link_intermittent, codes::mtu_mismatch,
                                  codes::slow_link, codes::unreachable, codes::switch_down,
                                  codes::miswired, codes::fabric_wide, codes::cpu_bound}))
      return;
    const auto loss_of = [&](int rank) { return counts.at(rank) / std::max(packets_[rank], 1.0); };
    std::vector<double> peers;
    peers.reserve(counts.size());
    for (const auto& each : counts) peers.push_back(loss_of(each.first));
    std::ranges::sort(peers);
    // Above the median, since the incast has only a third of the hosts.
    const double usual = peers.size() < 2 ? 0 : peers[(peers.size() - 1) * 3 / 4];
    for (const auto& [rank, count] : counts)
      if (count >= least_count &&
          loss_of(rank) > std::max(context_.limits().max_loss, times_the_peers * usual))
        add(rank, codes::link_loss, Severity::error,
            fmt::format(
                ": {} grew by {:.0f} in {:.0f} packets, over ten times as often as on its peers",
                rule.meaning, count, packets_[rank]),
            context_.advise_on_port(rank, "the cable, and the switch port's errors and PFC"),
            {{std::string(rule.meaning), count}});
  }

  void add_flaps(const std::vector<int>& flaps) {
    for (int rank = 0; rank < std::ssize(flaps); ++rank) {
      const auto names_it = [&](const Finding& found) {
        return found.code == codes::link_flap && found.subjects.front() == context_.cables[rank];
      };
      if (flaps[rank] > 0 && std::ranges::none_of(findings, names_it))
        add(rank, codes::link_flap, Severity::error,
            fmt::format(": the link flapped {} during the test", counted(flaps[rank], "time")),
            cable_advice(rank), {{"flaps", flaps[rank]}});
    }
  }

  const StageInput& input_;
  const AcceptContext& context_;
  // By rank:
  std::map<const CounterRule*, std::map<int, double>> losses_;
  std::map<int, double> packets_;
};

void check_switches(const AcceptContext& context, const ErrorCounters& read, StageResult& result) {
  if (!read.switches_before)
    return result.leave_untested(
        "the switches' error counters, because no --switch-counters command was given");
  if (!read.switches_after.value) {
    result.findings.push_back({codes::untested,
                               Severity::error,
                               {},
                               fmt::format("The switches' counters could not be read again: {}.",
                                           read.switches_after.error)});
    return;
  }
  PortHealth health = judge_ports(*read.switches_after.value,
                                  {context.blueprint(), context.links_in_test,
                                   context.settings.switch_names, &*read.switches_before});
  result.has_tested = true;
  for (Finding& finding : health.findings)
    result.findings.push_back(context.as_launched(std::move(finding)));
  for (std::string& what : health.untested) result.leave_untested(std::move(what));
}

}  // namespace

/// Judges the error and loss counters of all NICs, and of the switches where they can be read.
StageResult check_error_counters(const StageInput& input) {
  const ErrorCounters read = input.prober.read_error_counters();
  const NicCounterCheck nics(input, read);
  StageResult result{.has_tested = nics.reads_errors};
  add_by_code(result.findings, nics.findings, static_cast<int>(input.context.cluster.hosts.size()));
  if (!nics.reads_errors)
    result.leave_untested("the NICs' error counters, because they cannot be read");
  check_switches(input.context, read, result);
  // A dead switch does not answer either.
  std::erase_if(result.findings, [&](const Finding& finding) {
    return finding.code == codes::switch_down &&
           std::ranges::count(input.earlier.findings, finding.subjects, &Finding::subjects) > 0;
  });
  return result;
}

}  // namespace crosstalk
