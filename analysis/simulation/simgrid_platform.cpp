#include "analysis/simulation/simgrid_platform.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"

namespace crosstalk {

SimgridPlatform::SimgridPlatform(CaseExport& out) : out_(out), routes_(out.fabric) {
  const auto ranks = static_cast<int>(out.sim.ranks.size());
  for (int rank = 0; rank < ranks; ++rank) hosts_.push_back(fmt::format("r{}", rank));
  for (int rank = 0; rank < ranks; ++rank) {
    first_relays_.push_back(static_cast<int>(hosts_.size()));
    for (int lane = 1; lane < out.sim.job_of(rank).lanes(); ++lane) {
      hosts_.push_back(fmt::format("r{}.{}", rank, lane));
      links_.try_emplace(
          "relay", R"(<link id="relay" bandwidth="1PBps" latency="0s" sharing_policy="FATPIPE"/>)");
      add_route(process_of(rank, lane), rank, R"(<link_ctn id="relay"/>)");
    }
  }
}

double SimgridPlatform::payload_rate(LinkDirection direction) const {
  return out_.fabric.links[direction.link()]
             .rate.value_or(out_.model.in_host_rate)
             .bytes_per_second() *
         out_.model.efficiency;
}

std::string SimgridPlatform::use_link(const std::string& id, double bytes_per_second) {
  if (!links_.contains(id))
    links_[id] = fmt::format(R"(<link id="{}" bandwidth="{:.0f}Bps" latency="{:.12f}s"/>)", id,
                             bytes_per_second, out_.model.link_latency_s);
  return fmt::format(R"(<link_ctn id="{}"/>)", id);
}

std::string SimgridPlatform::use_path(const Path& path) {
  std::string links;
  for (const LinkDirection direction : path)
    links += use_link(fmt::format("link{}{}", direction.link(), direction.up_or_down()),
                      payload_rate(direction));
  return links;
}

/// It is exact only while any two pairs have a trunk either wholly in common, or not at all.
std::string SimgridPlatform::use_trunks(int from_nic, int to_nic) {
  std::map<int, Trunk, std::greater<>> by_hops_left;
  for (const auto& [direction, share] :
       routes_.spread(std::array{Routes::Source{from_nic, 1}}, to_nic)) {
    Trunk& trunk = by_hops_left[routes_.hops(out_.fabric.sender_on(direction), to_nic).value()];
    trunk.directions.push_back(direction);
    trunk.bytes_per_second =
        std::min(trunk.bytes_per_second, std::round(payload_rate(direction) / share));
  }
  std::string links;
  for (auto& [hops, trunk] : by_hops_left) {
    std::ranges::sort(trunk.directions);
    const LinkDirection first = trunk.directions.front();
    const auto [known, is_new] = trunks_.try_emplace(first, trunk);
    const auto is_taken = [&](LinkDirection each) {
      return !trunk_of_.try_emplace(each, first).second;
    };
    if (is_new ? std::ranges::count_if(trunk.directions, is_taken) > 0 : known->second != trunk)
      out_.dropped.insert(Feature::adaptive_routing);
    links += use_link(fmt::format("trunk{}{}", first.link(), first.up_or_down()),
                      trunk.bytes_per_second);
  }
  return links;
}

void SimgridPlatform::add_route(int from, int to, const std::string& links) {
  route_lines_ += fmt::format("<route src=\"{}\" dst=\"{}\" symmetrical=\"NO\">{}</route>\n",
                              hosts_[from], hosts_[to], links);
}

void SimgridPlatform::add_routes(int from, int to) {
  const SimRank& source = out_.sim.ranks[from];
  const SimRank& destination = out_.sim.ranks[to];
  if (source.host == destination.host)
    return add_route(
        from, to,
        use_link(fmt::format("inside{}", from), out_.model.in_host_rate.bytes_per_second()));
  const auto connections = out_.sim.between(from, to);
  // A pair that has only signals has no connection, and any path will do.
  for (int lane = 0; lane < std::max<std::ptrdiff_t>(std::ssize(connections), 1); ++lane) {
    const Path path = connections.empty() ? routes_.path(source.nic, destination.nic, out_.sim.seed)
                                          : connections[lane].path;
    if (path.empty())
      throw InputError("the fabric has no path from {} to {}", out_.fabric.node_name(source.nic),
                       out_.fabric.node_name(destination.nic));
    add_route(from, process_of(to, lane),
              out_.fabric.forwarding == Forwarding::adaptive && !connections.empty()
                  ? use_trunks(source.nic, destination.nic)
                  : use_path(path));
  }
}

void SimgridPlatform::write() const {
  std::string parts =
      "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
      "<platform version=\"4.1\"><zone id=\"fabric\" routing=\"Full\">\n";
  for (const std::string& host : hosts_)
    parts += fmt::format("<host id=\"{}\" speed=\"1Gf\"/>\n", host);
  for (const auto& link : links_) parts += link.second + '\n';
  out_.append("platform.xml", parts);
  out_.append("platform.xml", route_lines_);
  out_.append("platform.xml", "</zone></platform>\n");
}

}  // namespace crosstalk
