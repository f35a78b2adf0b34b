#include <cmath>

#include "analysis/compare/wirings.hpp"
#include "analysis/render/page.hpp"
#include "analysis/render/svg.hpp"
#include "analysis/reports/plan_json.hpp"
#include "analysis/reports/summary_text.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// One job of one of the scenario's arms.
struct WiringJob {
  std::size_t arm = 0;
  std::size_t job = 0;
  std::string name;

  [[nodiscard]] const JobForecast& in(const Forecast& forecast) const {
    return forecast.arms[arm].jobs[job];
  }
};

std::vector<WiringJob> jobs_of(const WiringComparison& comparison) {
  const std::vector<Arm>& arms = comparison.wirings.front().plan.arms;
  std::vector<WiringJob> jobs;
  for (std::size_t arm = 0; arm < arms.size(); ++arm)
    for (std::size_t job = 0; job < arms[arm].jobs.size(); ++job)
      jobs.push_back(
          {arm, job,
           arms[arm].jobs[job].name + (arms.size() > 1 ? " with " + arms[arm].name : "")});
  return jobs;
}

std::optional<double> change_of(std::optional<double> value, std::optional<double> base) {
  return value && base > 0 ? std::optional(*value / *base - 1) : std::nullopt;
}

std::string more_or_less(double change, std::string_view more, std::string_view less,
                         std::string_view same) {
  if (std::abs(change) < 0.0005) return std::string(same);
  return fmt::format("{:.{}f}% {}", 100 * std::abs(change), std::abs(change) < 0.1 ? 1 : 0,
                     change > 0 ? more : less);
}

std::string describe_cost(const PlannedWiring& own, const PlannedWiring& base) {
  if (const auto change = change_of(own.cost, base.cost))
    return "costs " + more_or_less(*change, "more than", "less than", "the same as");
  return "has " + more_or_less(change_of(own.parts.switches, base.parts.switches).value_or(0),
                               "more switches than", "fewer switches than", "as many switches as");
}

std::string describe_nics(const Cluster& cluster) {
  return counted(cluster.ranks(), "NIC") +
         (cluster.link_rate ? " at " + format_rate(*cluster.link_rate) : "");
}

/// Of the job whose step changes most for the worse.
std::string describe_steps(const WiringComparison& comparison, const PlannedWiring& own) {
  const PlannedWiring& base = comparison.wirings[own.baseline];
  std::optional<double> worst;
  std::string text = "no job has an expected time on both";
  const std::vector<WiringJob> jobs = jobs_of(comparison);
  for (const WiringJob& job : jobs) {
    const auto hashed = change_of(step_s(job.in(own.hashed)), step_s(job.in(base.hashed)));
    const auto ideal = change_of(step_s(job.in(own.ideal)), step_s(job.in(base.ideal)));
    if (!hashed || !ideal) continue;
    const double direct_s = job.in(base.direct).expected->alone_s;
    const auto serial = change_of(
        job.in(own.direct).expected->serial_forwarding_s,
        std::min(direct_s, job.in(base.ideal).expected->serial_forwarding_s.value_or(direct_s)));
    const double most = std::max({*ideal, *hashed, serial.value_or(*ideal)});
    if (most <= worst) continue;
    worst = most;
    const auto length = [](double change) {
      return more_or_less(change, "longer", "shorter", "as long");
    };
    text = fmt::format("{}a step of {} is {} with ideal routing{} with hashing",
                       jobs.size() > 1 ? "at worst " : "", job.name, length(*ideal),
                       length(*hashed) == length(*ideal) ? " or" : ", and " + length(*hashed));
    if (serial && length(*serial) != length(*ideal))
      text += fmt::format("; {} if forwarding between rails does not overlap the wire",
                          length(*serial));
    if (!job.in(own.ideal).in_host_rate && job.in(own.ideal).footprint->forwarded > 0)
      text += "; that leaves out forwarding between rails, for want of in-host=RATE";
  }
  return text;
}

TextTable parts_table(const WiringComparison& comparison) {
  TextTable table{.headings = {"wiring", "against", "tiers", "switches", "transceivers", "cost",
                               "change", "power"},
                  .label_columns = 2};
  for (const PlannedWiring& own : comparison.wirings) {
    const PlannedWiring& base = comparison.wirings[own.baseline];
    const auto change = &own != &base ? change_of(own.cost, base.cost) : std::nullopt;
    const auto& transceivers = own.parts.transceivers;
    table.rows.push_back(
        {own.name, &own != &base ? base.name : "", std::to_string(own.cluster.fabric->tier_count()),
         format_amount(static_cast<double>(own.parts.switches)),
         transceivers ? format_amount(static_cast<double>(*transceivers)) : "-",
         format_amount(own.cost.value_or(0)), change ? signed_percent(*change) : "",
         format_amount(own.watts.value_or(0) / 1e3) + " kW"});
  }
  if (!comparison.wirings.front().cost)
    for (const char* heading : {"cost", "change"}) table.drop_column(heading);
  if (!comparison.wirings.front().watts) table.drop_column("power");
  return table;
}

TextTable steps_table(const WiringComparison& comparison) {
  TextTable table{.headings = {"workload", "wiring", "step, hashed", "80% of hashings", "exposed",
                               "step, ideal", "exposed, ideal", "serial forwarding"},
                  .label_columns = 2};
  bool any_forwards = false;
  for (const WiringJob& job : jobs_of(comparison))
    for (const PlannedWiring& wiring : comparison.wirings) {
      const auto exposed = [&](std::optional<double> time) {
        return time ? format_seconds(exposed_s(wiring.plan.arms[job.arm].jobs[job.job], *time))
                    : "-";
      };
      const auto hashed = step_s(job.in(wiring.hashed));
      const auto ideal = step_s(job.in(wiring.ideal));
      const ExpectedTimes drawn = job.in(wiring.hashed).expected.value_or(ExpectedTimes{});
      const auto spread = drawn.together_s ? drawn.together_spread : drawn.alone_spread;
      const auto serial =
          job.in(wiring.ideal).expected.value_or(ExpectedTimes{}).serial_forwarding_s;
      any_forwards = any_forwards || serial;
      table.rows.push_back(
          {job.name, wiring.name, format_time(hashed),
           spread ? format_seconds(spread->low_s) + " to " + format_seconds(spread->high_s) : "-",
           exposed(hashed), format_time(ideal), exposed(ideal), format_time(serial)});
    }
  table.footnotes.emplace_back(
      "Times are predicted. Hashed ones are means over random ECMP hashing; ideal routing splits "
      "each flow evenly over its paths.");
  if (comparison.wirings.front().plan.arms.front().jobs.size() > 1)
    table.footnotes.emplace_back("Each job's step is beside the others.");
  if (any_forwards)
    table.footnotes.emplace_back(
        "Serial forwarding is the ideal step alone, if bytes cross the host first and the fabric "
        "afterwards.");
  else
    table.drop_column("serial forwarding");
  return table;
}

std::string steps_chart(const WiringComparison& comparison, const WiringJob& job) {
  constexpr double row = 34;
  double longest = 1e-9;
  for (const PlannedWiring& wiring : comparison.wirings)
    for (const Forecast* forecast : {&wiring.hashed, &wiring.ideal})
      longest = std::max(longest, step_s(job.in(*forecast)).value_or(0));
  Svg svg(job.name + ": step time (predicted)", 520,
          80 + row * static_cast<double>(comparison.wirings.size()));
  svg.legend({"hashed", "ideal routing"}, false);
  for (double top = 66; const PlannedWiring& wiring : comparison.wirings) {
    svg.text({124, top + 18}, wiring.name.substr(0, 18), "end");
    for (std::size_t bar = 0; const Forecast* forecast : {&wiring.hashed, &wiring.ideal}) {
      const auto time = step_s(job.in(*forecast));
      const Box box{130, top + 14 * static_cast<double>(bar), 320 * time.value_or(0) / longest, 12};
      svg.rectangle(box, series_style(bar++).colour, wiring.description);
      svg.text({box.right() + 4, box.bottom() - 1}, format_time(time));
    }
    top += row;
  }
  return svg.markup();
}

}  // namespace

std::vector<std::string> wirings_answer(const WiringComparison& comparison) {
  std::vector<std::string> sentences;
  for (const PlannedWiring& own : comparison.wirings) {
    const PlannedWiring& base = comparison.wirings[own.baseline];
    if (&own == &base) continue;
    std::vector<std::string> said{fmt::format("{} {} {}, and {}.", own.name,
                                              describe_cost(own, base), base.name,
                                              describe_steps(comparison, own))};
    const int tiers = own.cluster.fabric->tier_count();
    const bool is_rail_only = own.cluster.fabric->format == "rail-only";
    if (own.cluster.ranks() != base.cluster.ranks() ||
        own.cluster.link_rate != base.cluster.link_rate)
      said.push_back(fmt::format("They are not alike: {} has {}, and {} has {}.", own.name,
                                 describe_nics(own.cluster), base.name,
                                 describe_nics(base.cluster)));
    else if (own.parts.switches == base.parts.switches &&
             own.parts.transceivers == base.parts.transceivers &&
             tiers == base.cluster.fabric->tier_count())
      said.push_back(fmt::format(
          "Both have {}: {}.", counted(tiers, "tier"),
          is_rail_only
              ? "rail-only saves only where one rail fits in fewer tiers than the whole cluster"
              : "the same number of switches and cables, laid out differently"));
    sentences.insert(is_rail_only ? sentences.begin() : sentences.end(), said.begin(), said.end());
  }
  if (sentences.empty())
    sentences.emplace_back("There is one wiring, and nothing to compare it with.");
  return sentences;
}

std::string wirings_text(const WiringComparison& comparison) {
  return text_page(wirings_answer(comparison),
                   as_text(parts_table(comparison)) + as_text(steps_table(comparison)),
                   comparison.findings);
}

std::string wirings_html(const WiringComparison& comparison) {
  std::string charts;
  for (const WiringJob& job : jobs_of(comparison)) charts += figure(steps_chart(comparison, job));
  std::string fabrics;
  for (const PlannedWiring& wiring : comparison.wirings)
    fabrics += element("p", wiring.description, "aside");
  return whole_page(wirings_answer(comparison),
                    charts_section("Step times", charts) + as_html(parts_table(comparison)) +
                        as_html(steps_table(comparison)) + as_html(comparison.findings) + fabrics);
}

std::string wirings_json(const WiringComparison& comparison) {
  Json arms = Json::array();
  for (const PlannedWiring& wiring : comparison.wirings) {
    const auto arms_of = [&](const Forecast& forecast) {
      return arms_json(wiring.plan, forecast, wiring.cluster);
    };
    const Json ideal = arms_of(wiring.ideal);
    for (std::size_t index = 0; Json arm : arms_of(wiring.hashed)) {
      arm["name"] = "fabric=" + wiring.description +
                    (ideal.size() > 1 ? ',' + wiring.plan.arms[index].name : "");
      arm.update({{"fabric", wiring.description},
                  {"baseline", comparison.wirings[wiring.baseline].description},
                  {"switches", wiring.parts.switches},
                  {"cost", or_null(wiring.cost)},
                  {"watts", or_null(wiring.watts)}});
      for (std::size_t job = 0; job < arm["jobs"].size(); ++job) {
        const Json& same = ideal[index]["jobs"][job];
        arm["jobs"][job]["ideal"] = {{"alone", same["alone"]}, {"together", same["together"]}};
      }
      arms.push_back(std::move(arm));
      ++index;
    }
  }
  return json_text({{"predicted", true},
                    {"answer", wirings_answer(comparison)},
                    {"findings", json_of(comparison.findings)},
                    {"arms", std::move(arms)}});
}

}  // namespace crosstalk
