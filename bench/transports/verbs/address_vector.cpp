#include "bench/transports/verbs/address_vector.hpp"

#include <algorithm>

namespace crosstalk {

ibv_ah_attr address_vector(const LocalPort& own, const PortAddress& remote,
                           const TransportOptions& options, const FlowEntropy& entropy) {
  const bool sets_entropy = options.paths != Paths::native;
  ibv_ah_attr path{.sl = static_cast<std::uint8_t>(options.service_level.value_or(0)),
                   .port_num = static_cast<std::uint8_t>(own.number)};
  if (!own.address.is_ethernet) {
    if (sets_entropy)
      path.src_path_bits = static_cast<std::uint8_t>(path_bits_of(
          entropy.trial, entropy.key, entropy.index, std::min(own.address.lmc, remote.lmc)));
    path.dlid = static_cast<std::uint16_t>(remote.lid + path.src_path_bits);
    const bool same_subnet =
        std::equal(remote.gid.begin(), remote.gid.begin() + 8, own.address.gid.begin());
    if (same_subnet && !own.requires_grh) return path;
  }
  path.is_global = 1;
  std::ranges::copy(remote.gid, std::begin(path.grh.dgid.raw));
  path.grh.sgid_index = static_cast<std::uint8_t>(own.gid_index);
  path.grh.hop_limit = 255;
  path.grh.traffic_class = static_cast<std::uint8_t>(options.traffic_class.value_or(0));
  if (sets_entropy)
    path.grh.flow_label = flow_label_of(flow_seed(entropy.trial, entropy.key, entropy.index));
  return path;
}

}  // namespace crosstalk
