#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

namespace crosstalk {

/// An Ethernet port's priority flow control, as its driver reports it.
struct DcbState {
  std::uint8_t pfc_enabled = 0;  ///< a bit for each priority
  std::array<std::uint64_t, 8> pauses_sent{};
  std::array<std::uint64_t, 8> pauses_received{};
  std::map<int, int> priority_of_dscp;  ///< empty where the port does not go by DSCP

  [[nodiscard]] bool has_pfc(int priority) const { return (pfc_enabled >> priority & 1) != 0; }
};

/// Nothing, with the reason in `errno`, where the driver reports no PFC state. Needs no privilege.
std::optional<DcbState> read_dcb(const std::string& interface);

/// The state in the kernel's netlink reply to DCB_CMD_IEEE_GET; fails as `read_dcb` does.
std::optional<DcbState> parse_dcb_reply(std::span<const std::byte> reply);

}  // namespace crosstalk
