#include <fmt/format.h>

#include <cmath>

#include "analysis/fabric/description.hpp"
#include "analysis/render/text_table.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string number_of(std::int64_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with("ch") ? "es" : "s";
  return fmt::format("{} {}{}", format_amount(static_cast<double>(count)), noun,
                     count == 1 ? "" : plural);
}

std::string percent(double share) { return fmt::format("{:.4g}%", 100 * share); }

std::string row(std::string_view label, std::string_view text) {
  return fmt::format("{:<12}{}\n", label, text);
}

std::string rates_row(const FabricDescription& description) {
  constexpr std::size_t most_listed = 6;
  std::vector<std::string> parts;
  parts.reserve(description.links_by_rate.size());
  for (const auto& [rate, links] : description.links_by_rate)
    parts.push_back(fmt::format("{} at {}", number_of(links, "link"), format_rate(rate)));
  if (parts.size() > most_listed) {
    parts.erase(parts.begin() + most_listed - 2, parts.end() - 2);
    parts[most_listed - 2] = "...";
  }
  if (const auto rate = description.fabric.in_host_rate)
    parts.push_back(format_rate(*rate) + " inside a host");
  return row("Rates", parts.empty() ? "not known" : join(parts));
}

std::string tier_rows(const TierFigures& tier) {
  std::string text = fmt::format("{}; {} down", number_of(tier.switches, "switch"),
                                 number_of(tier.links_down, "link"));
  if (tier.links_across > 0) text += fmt::format(", {} across", format_amount(tier.links_across));
  if (tier.links_up > 0) text += fmt::format(", {} up", format_amount(tier.links_up));
  text = row(fmt::format("Tier {}", tier.tier), text);
  if (!tier.uplinks) return tier.links_up > 0 ? text + row("", "oversubscription not known") : text;
  const Uplinks& uplinks = *tier.uplinks;
  text +=
      row("", fmt::format("oversubscription {:.3g}:1{}, highest at {}", uplinks.oversubscription,
                          uplinks.by_cable_count ? " by cable count" : "", uplinks.worst_block));
  if (uplinks.oversubscription > 1 + 1e-9)
    return text + row("", "below line rate even with all uplinks up");
  if (uplinks.spare_links == 0) return text + row("", "line rate, but not with an uplink down");
  return text +
         row("", fmt::format(
                     "line rate with {} of each {} down{}",
                     number_of(uplinks.spare_links, "uplink"), tier.tier == 1 ? "leaf" : "block",
                     uplinks.spare_switches == 0
                         ? ""
                         : ", or " + number_of(uplinks.spare_switches, "switch") + " above"));
}

std::string bisection_row(const Bisection& bisection) {
  std::vector<std::string> parts;
  if (bisection.links) parts.push_back(number_of(*bisection.links, "link"));
  if (bisection.rate) parts.push_back(format_rate(*bisection.rate) + " in each direction");
  if (bisection.share_of_full) parts.push_back(percent(*bisection.share_of_full) + " of full");
  if (!bisection.rate)
    parts.push_back((bisection.links ? "rate not known: " : "not known: ") +
                    bisection.absent_because);
  return row("Bisection", join(parts));
}

std::string parts_row(const PartCounts& counts) {
  std::vector<std::string> parts{number_of(counts.switches, "switch")};
  if (counts.switch_ports && counts.switches > 0)
    parts.push_back(number_of(*counts.switch_ports,
                              counts.counts_idle_ports ? "switch port" : "cabled switch port"));
  parts.push_back(counts.cables ? number_of(*counts.cables, "cable") : "cables not known");
  if (counts.transceivers) parts.push_back(number_of(*counts.transceivers, "transceiver"));
  return row("Parts", join(parts));
}

std::string total_row(std::string_view label, const std::optional<PartsTotal>& sum,
                      std::string_view unit) {
  if (!sum) return "";
  std::vector<std::string> terms;
  for (const auto& line : sum->lines)
    terms.push_back(
        fmt::format("{} × {}{}", number_of(line.count, line.part), format_amount(line.each), unit));
  return row(label, fmt::format("{}{} = {}", format_amount(sum->total), unit, join(terms, " + ")));
}

std::string spares_rows(const FabricDescription& description) {
  if (!description.spares) return "";
  const auto& spares = *description.spares;
  std::string text;
  if (spares.expected_bad && spares.needed)
    text +=
        row("Spares",
            fmt::format("{} of {} expected to be bad; hold {} to have enough {} of the time",
                        format_number(*spares.expected_bad),
                        number_of(spares.working_hosts, "host"), number_of(*spares.needed, "spare"),
                        percent(description.assumptions.confidence)));
  if (spares.held_hosts == 0) return text;
  std::string held =
      fmt::format("{} held ({}), {} of the {} in service", number_of(spares.held_hosts, "host"),
                  number_of(spares.held_nics, "NIC"), percent(spares.held_share()),
                  format_amount(spares.working_hosts));
  if (spares.chance_held_suffice)
    held += fmt::format("; enough {:.2f}% of the time",
                        std::floor(1e4 * *spares.chance_held_suffice) / 100);
  return text + row(text.empty() ? "Spares" : "", held);
}

std::string left_out_row(const Fabric::LeftOut& part) {
  std::vector<std::string> counts;
  for (const auto& [count, noun] : {std::pair{part.switches, "switch"},
                                    {part.hosts, "host"},
                                    {part.nics, "NIC"},
                                    {part.links, "link"}})
    if (count > 0) counts.push_back(number_of(count, noun));
  return row("Left out", fmt::format("{}: {}", part.what, join(counts)));
}

}  // namespace

std::string fabric_text(const FabricDescription& description) {
  const Fabric& fabric = description.fabric;
  std::string text = fmt::format(
      "{}: {}, {}, {}, {}\n\n", fabric.format, number_of(fabric.host_count(), "host"),
      number_of(description.parts.nics, "NIC"), number_of(description.parts.switches, "switch"),
      number_of(description.links, "link"));
  text += row("Shape", fmt::format("{}, {}, {}", number_of(fabric.tier_count(), "tier"),
                                   number_of(fabric.pod_count(), "pod"),
                                   number_of(description.rails, "rail")));
  text += row("Forwarding", fmt::format("{}{}", name_of(fabric.forwarding),
                                        fabric.has_exact_routes() ? ", with exact routes" : ""));
  text += rates_row(description);
  for (const TierFigures& tier : description.tiers) text += tier_rows(tier);
  text += bisection_row(description.bisection) + parts_row(description.parts);
  text += total_row("Cost", description.cost, "") + total_row("Power", description.power, " W");
  if (const auto seconds = description.seconds_to_first_failure)
    text += row("Failures",
                fmt::format("a link is expected to fail every {}", format_seconds(*seconds)));
  text += spares_rows(description);
  for (const Fabric::LeftOut& part : fabric.left_out) text += left_out_row(part);
  for (const std::string& note : description.notes) text += row("Note", note);
  return printable(text);
}

}  // namespace crosstalk
