#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/subject.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// One end of a cable, as its owner names it.
struct PortName {
  std::string device;  ///< a host or a switch
  std::string port;    ///< empty where it is not known

  /// "gpu002 mlx5_1", "su1-rail1 swp2" or "leaf0 port 5".
  [[nodiscard]] std::string text() const;
  bool operator==(const PortName&) const = default;
};

/// "mlx5_1", or "mlx5_1:2" for a second port. Empty where the file names no device.
std::string device_name(const Fabric::Nic& nic);

/// A name's numbers, with points between them: "1.3" for "su1-rail3". Empty where it has none.
std::string numbers_in(std::string name);
/// The line card of "L03/U1", or the cage of "swp7s0".
std::optional<std::int64_t> first_number_in(const std::string& name);

/// The end of `link` that is at `node`.
PortName port_name(const Fabric& fabric, int link, int node);

/// "gpu002 mlx5_1 <-> su1-rail1 swp2", or the link's name where its ports have none.
std::string describe_link(const Fabric& fabric, int link);

/// A NIC's cable belongs to its host.
Subject link_subject(const Fabric& fabric, int link);

}  // namespace crosstalk
