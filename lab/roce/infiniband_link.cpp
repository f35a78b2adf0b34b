#include "lab/roce/infiniband_link.hpp"

#include <algorithm>

namespace crosstalk::roce {
namespace {

constexpr std::size_t lrh_size = 8;
constexpr std::size_t grh_size = 40;
// The LRH's "link next header".
constexpr unsigned transport_follows = 2;
constexpr unsigned grh_follows = 3;

std::uint16_t source_lid(const InfinibandPort& port, const ibv_ah_attr& path) {
  return static_cast<std::uint16_t>(port.lid | (path.src_path_bits & ((1U << port.lmc) - 1)));
}

bool is_same_gid(const ibv_gid& one, const ibv_gid& other) {
  return std::ranges::equal(one.raw, other.raw);
}

}  // namespace

InfinibandPort infiniband_port(const LabSubnet& subnet, int nic) {
  const LabSubnet::Port& given = subnet.ports[nic];
  InfinibandPort port{static_cast<std::uint16_t>(given.lid),
                      static_cast<std::uint16_t>(subnet.sm_lid),
                      static_cast<std::uint8_t>(subnet.lmc), given.guid};
  static_assert(std::tuple_size_v<decltype(port.pkeys)> == pkey_table_size);
  std::ranges::copy(given.pkeys, port.pkeys.begin());
  return port;
}

std::vector<std::uint8_t> add_route_headers(const InfinibandPort& port, const ibv_ah_attr& path,
                                            std::span<const std::uint8_t> transport) {
  constexpr unsigned ip_version = 6;
  constexpr unsigned infiniband_transport = 0x1b;
  const bool is_global = path.is_global != 0;
  const std::size_t size = lrh_size + (is_global ? grh_size : 0) + transport.size();
  std::vector<std::uint8_t> bytes;
  bytes.reserve(size);
  const auto put = [&](std::uint64_t value, int count) {
    while (count-- > 0) bytes.push_back(static_cast<std::uint8_t>(value >> (8 * count)));
  };
  put(lane_of(path) << 4U, 1);
  put((path.sl & 15U) << 4 | (is_global ? grh_follows : transport_follows), 1);
  put(path.dlid, 2);
  put(size / 4, 2);
  put(source_lid(port, path), 2);
  if (is_global) {
    put(ip_version << 28 | unsigned{path.grh.traffic_class} << 20 | (path.grh.flow_label & 0xfffff),
        4);
    put(transport.size(), 2);
    put(infiniband_transport, 1);
    put(path.grh.hop_limit, 1);
    for (const ibv_gid& gid : {port.gid(), path.grh.dgid})
      bytes.insert(bytes.end(), std::begin(gid.raw), std::end(gid.raw));
  }
  bytes.insert(bytes.end(), transport.begin(), transport.end());
  return bytes;
}

std::optional<RouteHeaders> read_route_headers(const InfinibandPort& port,
                                               std::span<const std::uint8_t> bytes) {
  if (bytes.size() < lrh_size) return std::nullopt;
  const auto lid_at = [&](std::size_t at) {
    return static_cast<std::uint16_t>(bytes[at] << 8 | bytes[at + 1]);
  };
  RouteHeaders headers{.dlid = lid_at(2), .slid = lid_at(6), .transport = bytes.subspan(lrh_size)};
  if (!port.has_lid(headers.dlid)) return std::nullopt;
  if ((bytes[1] & 3U) != grh_follows) return headers;
  if (headers.transport.size() < grh_size) return std::nullopt;
  RouteHeaders::Global global{};
  std::memcpy(&global, &headers.transport[grh_size - sizeof global], sizeof global);
  if (!is_same_gid(global.destination, port.gid())) return std::nullopt;
  headers.global = global;
  headers.transport = headers.transport.subspan(grh_size);
  return headers;
}

bool is_from_peer(const InfinibandPort& port, const ibv_ah_attr& path,
                  const RouteHeaders& headers) {
  if (headers.slid != path.dlid || headers.dlid != source_lid(port, path)) return false;
  return headers.global ? path.is_global != 0 && is_same_gid(headers.global->source, path.grh.dgid)
                        : path.is_global == 0;
}

}  // namespace crosstalk::roce
