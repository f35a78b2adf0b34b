#include "analysis/reports/summary_text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "analysis/reports/imported_text.hpp"
#include "analysis/reports/verdict/recorded_verdict.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

constexpr std::string_view no_value = "-";

/// A change in percent, with a decimal only where a whole number would hide it.
std::string percent(double change, bool is_fine) {
  return fmt::format("{:.{}f}", 100 * change, is_fine ? 1 : 0);
}

std::string beside(const ArmSummary& arm, const JobSummary& job) {
  if (arm.jobs.size() > 3) return fmt::format("beside {} other jobs", arm.jobs.size() - 1);
  std::vector<std::string> others;
  for (const JobSummary& other : arm.jobs)
    if (&other != &job) others.push_back(other.row->name);
  return others.empty() ? "alone" : "beside " + join(others, " and ");
}

std::optional<std::string> describe_result(const ArmSummary& arm, const JobSummary& job) {
  if (job.together && job.together->starved) return "is starved " + beside(arm, job);
  if (job.slowdown)
    return describe_change(less_one(*job.slowdown), {"slower", "faster", "slowdown"},
                           beside(arm, job));
  const auto& phases = job.alone ? job.alone : job.together;
  if (!phases || !phases->figures) return std::nullopt;
  std::string text = fmt::format("takes {} an iteration {}", format_seconds(phases->figures->mean),
                                 job.alone ? "alone" : beside(arm, job));
  if (const auto bus = phases->figures->bus_bandwidth)
    text += ", a bus bandwidth of " + format_bandwidth(*bus);
  return text;
}

/// The arm that changes the job most.
std::optional<std::string> describe_gain(const Summary& summary, const std::string& name) {
  const ArmSummary* chosen = nullptr;
  Estimate gain;
  for (const ArmSummary& arm : summary.arms)
    for (const JobSummary& job : arm.jobs)
      if (job.row->name == name && job.gain &&
          (chosen == nullptr || std::abs(job.gain->value) > std::abs(gain.value))) {
        chosen = &arm;
        gain = *job.gain;
      }
  if (chosen == nullptr) return std::nullopt;
  return describe_change(
      gain, {"faster", "lower in speed", "gain"},
      fmt::format("with {} against {}", chosen->name, summary.arms.front().name));
}

}  // namespace

std::string signed_percent(double change) { return fmt::format("{:+.1f}%", 100 * change); }

std::string describe_change(const Estimate& change, const ChangeWords& words,
                            std::string_view context) {
  if (change.ci95 && change.ci95->low <= 0 && change.ci95->high >= 0)
    return fmt::format("shows no clear {} {}: {}, 95% interval {} to {}", words.unclear, context,
                       signed_percent(change.value), signed_percent(change.ci95->low),
                       signed_percent(change.ci95->high));
  const bool is_fine =
      std::abs(change.value) < 0.05 || (change.ci95 && change.ci95->high - change.ci95->low < 0.02);
  const std::string size = fmt::format("is {}% {} {}", percent(std::abs(change.value), is_fine),
                                       change.value < 0 ? words.less : words.more, context);
  if (!change.ci95) return size + ", from too few trials for an interval";
  const double one_end = std::abs(change.ci95->low);
  const double other_end = std::abs(change.ci95->high);
  return fmt::format("{}, 95% interval {}–{}%", size,
                     percent(std::min(one_end, other_end), is_fine),
                     percent(std::max(one_end, other_end), is_fine));
}

std::string format_estimate(const std::optional<Estimate>& estimate,
                            std::string (*format)(double)) {
  if (!estimate) return std::string(no_value);
  if (!estimate->ci95) return format(estimate->value);
  return fmt::format("{} ({} to {})", format(estimate->value), format(estimate->ci95->low),
                     format(estimate->ci95->high));
}

std::string format_time(std::optional<double> time) {
  return time ? format_seconds(*time) : std::string(no_value);
}

std::vector<std::string> result_sentences(const Summary& summary) {
  const ArmSummary& baseline = summary.arms.front();
  const bool any_measured = std::ranges::any_of(
      baseline.jobs, [](const JobSummary& job) { return !job.row->background; });
  std::vector<std::string> gains;
  std::vector<std::string> results;
  for (const JobSummary& job : baseline.jobs) {
    if (job.row->background && any_measured) continue;
    if (const auto gain = describe_gain(summary, job.row->name))
      gains.push_back(fmt::format("{} {}.", job.row->name, *gain));
    if (const auto result = describe_result(baseline, job))
      results.push_back(fmt::format("{}{} {}.",
                                    summary.arms.size() > 1 ? "With " + baseline.name + ", " : "",
                                    job.row->name, *result));
  }
  gains.insert(gains.end(), results.begin(), results.end());
  return gains;
}

std::vector<std::string> answer_sentences(const Summary& summary) {
  if (summary.run.is_imported()) return imported_sentences(summary);
  constexpr std::size_t most_sentences = 6;
  std::vector<std::string> sentences = result_sentences(summary);
  const RecordHeader& header = summary.run.header;
  const auto verdict = recorded_verdict(header);
  if (const std::string first = verdict ? verdict->sentence() : header.fact(verdict_key);
      !first.empty())
    sentences.insert(sentences.begin(), first);
  if (sentences.size() > most_sentences) sentences.resize(most_sentences);
  if (sentences.empty())
    sentences.emplace_back(summary.run.phases.empty()
                               ? "The run ended before any phase was finished."
                               : "The run ended before its first arm was measured.");
  return sentences;
}

std::string describe_setting(const Summary& summary) {
  const RecordHeader& header = summary.run.header;
  std::set<std::string_view> hosts;
  for (const RankRow& rank : header.ranks) hosts.insert(rank.host);
  if (summary.run.is_imported()) return describe_import(summary);
  const std::string fabric = header.fact("fabric");
  const std::string trials = header.fact("trials");
  return fmt::format(
      "{}: {} on {}{}, over {}. {} trial{}{}.", header.emulated ? "Emulated" : "Measured",
      counted(std::ssize(header.ranks), "rank"), counted(std::ssize(hosts), "host"),
      fabric.empty() ? "" : " of " + fabric, summary.transport, trials, trials == "1" ? "" : "s",
      summary.varied.empty() ? "" : ", each with its own " + join(summary.varied));
}

std::string describe_job(const JobRow& job) {
  return fmt::format(
      "{} of {} on ranks {}, over {}{}{}{}", job.pattern, format_size(job.size), job.ranks,
      job.transport,
      job.step_compute_ns > 0
          ? ", among " + format_seconds(seconds(Duration(*job.step_compute_ns))) + " of compute"
          : "",
      job.compute_ns > 0
          ? ", after " + format_seconds(seconds(Duration(job.compute_ns))) + " of compute"
          : "",
      job.background ? ", in the background" : "");
}

}  // namespace crosstalk
