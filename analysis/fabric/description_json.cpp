#include "analysis/fabric/description.hpp"
#include "analysis/render/json.hpp"

namespace crosstalk {
namespace {

Json bits_or_null(std::optional<Rate> rate) { return rate ? Json(rate->bits_per_second) : Json(); }

Json tier_json(const TierFigures& tier) {
  const auto figure = [&](auto member) {
    return tier.uplinks ? Json((*tier.uplinks).*member) : Json();
  };
  return {{"tier", tier.tier},
          {"switches", tier.switches},
          {"links_down", tier.links_down},
          {"links_across", tier.links_across},
          {"links_up", tier.links_up},
          {"oversubscription", figure(&Uplinks::oversubscription)},
          {"worst_at", figure(&Uplinks::worst_block)},
          {"spare_uplinks", figure(&Uplinks::spare_links)},
          {"spare_switches_above", figure(&Uplinks::spare_switches)},
          {"by_cable_count", figure(&Uplinks::by_cable_count)}};
}

Json total_json(const std::optional<PartsTotal>& sum) {
  if (!sum) return {};
  Json parts = Json::array();
  for (const auto& line : sum->lines)
    parts.push_back({{"part", line.part}, {"count", line.count}, {"each", line.each}});
  return {{"total", sum->total}, {"parts", parts}};
}

Json spares_json(const FabricDescription& description) {
  if (!description.spares) return {};
  const auto& spares = *description.spares;
  return {{"working_hosts", spares.working_hosts},
          {"bad_share", or_null(description.assumptions.bad_host_share)},
          {"expected_bad", or_null(spares.expected_bad)},
          {"confidence", description.assumptions.confidence},
          {"needed", or_null(spares.needed)},
          {"held_hosts", spares.held_hosts},
          {"held_nics", spares.held_nics},
          {"held_share", spares.held_share()},
          {"chance_held_suffice", or_null(spares.chance_held_suffice)}};
}

}  // namespace

std::string fabric_json(const FabricDescription& description) {
  const Fabric& fabric = description.fabric;
  const Bisection& bisection = description.bisection;
  Json rates = Json::array();
  for (const auto& [rate, links] : description.links_by_rate)
    rates.push_back({{"rate_bps", rate.bits_per_second}, {"links", links}});
  Json tiers = Json::array();
  for (const TierFigures& tier : description.tiers) tiers.push_back(tier_json(tier));
  Json left_out = Json::array();
  for (const Fabric::LeftOut& part : fabric.left_out)
    left_out.push_back({{"what", part.what},
                        {"switches", part.switches},
                        {"hosts", part.hosts},
                        {"nics", part.nics},
                        {"links", part.links}});
  const Json json{{"format", fabric.format},
                  {"switches", description.parts.switches},
                  {"hosts", fabric.host_count()},
                  {"nics", description.parts.nics},
                  {"links", description.links},
                  {"nic_ports", description.cabled_nic_ports},
                  {"rails", description.rails},
                  {"pods", fabric.pod_count()},
                  {"cables", or_null(description.parts.cables)},
                  {"transceivers", or_null(description.parts.transceivers)},
                  {"switch_ports", or_null(description.parts.switch_ports)},
                  {"forwarding", name_of(fabric.forwarding)},
                  {"exact_routes", fabric.has_exact_routes()},
                  {"in_host_bps", bits_or_null(fabric.in_host_rate)},
                  {"rates", rates},
                  {"tiers", tiers},
                  {"bisection",
                   {{"links", or_null(bisection.links)},
                    {"rate_bps", bits_or_null(bisection.rate)},
                    {"share_of_full", or_null(bisection.share_of_full)},
                    {"absent_because", bisection.rate ? Json() : Json(bisection.absent_because)}}},
                  {"cost", total_json(description.cost)},
                  {"power_watts", total_json(description.power)},
                  {"first_link_failure_s", or_null(description.seconds_to_first_failure)},
                  {"spares", spares_json(description)},
                  {"left_out", left_out},
                  {"notes", description.notes}};
  return json_text(json);
}

}  // namespace crosstalk
