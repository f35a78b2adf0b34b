#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

// RoCE v2 packets of the RC service, as in the InfiniBand specification's chapter 9 and annex A17.
namespace crosstalk::roce {

inline constexpr std::uint16_t udp_port = 4791;
inline constexpr std::uint32_t psn_mask = 0xffffff;

/// How far `psn` is ahead of `base`, of whose bits the wire carries 24. Negative if it is behind.
constexpr std::int32_t psn_distance(std::uint64_t base, std::uint32_t psn) {
  return static_cast<std::int32_t>((psn - static_cast<std::uint32_t>(base)) << 8) >> 8;
}

/// The first byte of an acknowledgement. An RNR NAK adds its timer's code.
namespace syndrome {
inline constexpr std::uint8_t ack = 0x1f;
inline constexpr std::uint8_t rnr = 0x20;
inline constexpr std::uint8_t sequence_error = 0x60;
inline constexpr std::uint8_t invalid_request = 0x61;
inline constexpr std::uint8_t access_error = 0x62;
inline constexpr std::uint8_t operation_error = 0x63;
}  // namespace syndrome

struct RocePacket {
  enum class Kind { send, write, acknowledge, cnp };

  Kind kind = Kind::send;
  std::uint16_t pkey = 0xffff;
  std::uint32_t qp = 0;  ///< the receiver's
  std::uint32_t psn = 0;
  bool is_first = false;
  bool is_last = false;
  bool wants_ack = false;
  std::optional<std::uint32_t> immediate;
  // In the first packet of a write:
  std::uint64_t address = 0;
  std::uint32_t key = 0;
  std::uint32_t length = 0;

  std::uint8_t syndrome = 0;
  std::span<const std::uint8_t> payload;
};

/// The UDP payload. Its invariant CRC is left at zero, since the lab corrupts no packet that it
/// delivers.
std::vector<std::uint8_t> encode(const RocePacket& packet);
/// Replaces the key in what `encode` gave.
void set_pkey(std::span<std::uint8_t> bytes, std::uint16_t pkey);
/// Nothing for what is no such packet. The payload points into `bytes`.
std::optional<RocePacket> decode(std::span<const std::uint8_t> bytes);

/// A UDP datagram to or from port 4791. The lab carries InfiniBand packets in those too.
struct Datagram {
  std::uint32_t peer = 0;  ///< IPv4, in network order; the DLID of an InfiniBand packet to send
  std::uint16_t source_port = 0;
  std::uint8_t tos = 0;
  std::uint8_t ttl = 0;
  std::vector<std::uint8_t> bytes;
  std::optional<int> member;  ///< of a bond; without one, the bond's hash chooses

  /// With the UDP, IPv4 and Ethernet headers and the frame's checksum.
  [[nodiscard]] std::size_t frame_size() const { return bytes.size() + 46; }
  /// With the preamble and the gap too.
  [[nodiscard]] std::size_t wire_size() const { return frame_size() + 20; }
};

}  // namespace crosstalk::roce
