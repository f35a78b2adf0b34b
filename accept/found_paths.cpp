#include "accept/found_paths.hpp"

#include "core/error.hpp"

namespace crosstalk {

std::optional<int> FoundPaths::rank_on(const AcceptContext& context, int link) const {
  if (const auto traced = found.map.cables.find(link);
      traced != found.map.cables.end() && traced->second.rank >= 0)
    return traced->second.rank;
  const auto planned = context.rank_on_cable.find(links.name(link));
  return planned != context.rank_on_cable.end() ? std::optional(planned->second) : std::nullopt;
}

Subject FoundPaths::subject(const AcceptContext& context, int link) const {
  const auto rank = rank_on(context, link);
  return Subject::of_link(links.name(link), rank ? context.ends[*rank].host : "");
}

std::string FoundPaths::describe(const AcceptContext& context, int link) const {
  const auto rank = rank_on(context, link);
  if (!links.is_planned(link)) {
    const auto traced = found.map.cables.find(link);
    if (!rank) return links.name(link);
    return context.describe_port(*rank) +
           (traced != found.map.cables.end() ? " <-> " + traced->second.upper : "");
  }
  const Fabric& fabric = *context.blueprint();
  const Fabric::Link& cable = fabric.links[link];
  const PortName upper = port_name(fabric, link, cable.upper);
  return fmt::format(
      "{} <-> {}{}",
      rank ? context.describe_port(*rank) : port_name(fabric, link, cable.lower).text(),
      upper.text(),
      cable.parallel >= 0 && upper.port.empty() ? fmt::format(" (cable {})", cable.parallel) : "");
}

}  // namespace crosstalk
