#include "lab/roce/packet.hpp"

#include <algorithm>
#include <array>

namespace crosstalk::roce {
namespace {

using Kind = RocePacket::Kind;

struct Position {
  bool is_first;
  bool is_last;
  bool has_immediate;

  bool operator==(const Position&) const = default;
};

/// Opcodes 0 to 5 are a send's packets in this order, and 6 to 11 a write's.
constexpr auto positions = std::to_array<Position>({{true, false, false},
                                                    {false, false, false},
                                                    {false, true, false},
                                                    {false, true, true},
                                                    {true, true, false},
                                                    {true, true, true}});
constexpr std::uint8_t acknowledge_opcode = 0x11;
constexpr std::uint8_t cnp_opcode = 0x81;
constexpr std::size_t cnp_padding = 16;
constexpr std::size_t crc_size = 4;

std::size_t opcode_of(const RocePacket& packet) {
  if (packet.kind == Kind::acknowledge) return acknowledge_opcode;
  if (packet.kind == Kind::cnp) return cnp_opcode;
  const Position position{packet.is_first, packet.is_last, packet.immediate.has_value()};
  return (packet.kind == Kind::write ? positions.size() : 0) +
         (std::ranges::find(positions, position) - positions.begin());
}

/// Reads big-endian fields. Past the end they are zero.
struct FieldReader {
  std::span<const std::uint8_t> bytes;
  std::size_t at = 0;

  template <class Field = std::uint32_t>
  Field take(std::size_t size) {
    std::uint64_t value = 0;
    for (; size > 0; --size, ++at) value = value << 8 | (at < bytes.size() ? bytes[at] : 0);
    return static_cast<Field>(value);
  }
};

}  // namespace

std::vector<std::uint8_t> encode(const RocePacket& packet) {
  constexpr std::size_t longest_headers = 40;
  std::vector<std::uint8_t> bytes;
  bytes.reserve(packet.payload.size() + longest_headers);
  const auto put = [&](std::uint64_t value, int size) {
    while (size-- > 0) bytes.push_back(static_cast<std::uint8_t>(value >> (8 * size)));
  };
  const std::size_t padding = -packet.payload.size() % 4;
  put(opcode_of(packet), 1);
  put(padding << 4, 1);
  put(packet.pkey, 2);
  put(packet.kind == Kind::cnp ? 0x40 : 0, 1);  // BECN
  put(packet.qp, 3);
  put(packet.wants_ack ? 0x80 : 0, 1);
  put(packet.psn, 3);
  if (packet.kind == Kind::write && packet.is_first) {
    put(packet.address, 8);
    put(packet.key, 4);
    put(packet.length, 4);
  }
  if (packet.immediate) put(*packet.immediate, 4);
  if (packet.kind == Kind::acknowledge) put(std::uint32_t{packet.syndrome} << 24, 4);
  bytes.insert(bytes.end(), packet.payload.begin(), packet.payload.end());
  bytes.resize(bytes.size() + (packet.kind == Kind::cnp ? cnp_padding : padding) + crc_size);
  return bytes;
}

void set_pkey(std::span<std::uint8_t> bytes, std::uint16_t pkey) {
  bytes[2] = static_cast<std::uint8_t>(pkey >> 8);
  bytes[3] = static_cast<std::uint8_t>(pkey);
}

std::optional<RocePacket> decode(std::span<const std::uint8_t> bytes) {
  FieldReader fields{bytes};
  RocePacket packet;
  const std::uint32_t opcode = fields.take(1);
  const std::size_t trailer = (fields.take(1) >> 4 & 3) + crc_size;
  packet.pkey = fields.take<std::uint16_t>(2);
  packet.qp = fields.take(4) & psn_mask;
  packet.wants_ack = (fields.take(1) & 0x80) != 0;
  packet.psn = fields.take(3);
  if (opcode == acknowledge_opcode) {
    packet.kind = Kind::acknowledge;
    packet.syndrome = static_cast<std::uint8_t>(fields.take(4) >> 24);
  } else if (opcode == cnp_opcode) {
    packet.kind = Kind::cnp;
  } else if (opcode < 2 * positions.size()) {
    const Position position = positions.at(opcode % positions.size());
    packet.kind = opcode < positions.size() ? Kind::send : Kind::write;
    packet.is_first = position.is_first;
    packet.is_last = position.is_last;
    if (packet.kind == Kind::write && packet.is_first) {
      packet.address = fields.take<std::uint64_t>(8);
      packet.key = fields.take(4);
      packet.length = fields.take(4);
    }
    if (position.has_immediate) packet.immediate = fields.take(4);
  } else {
    return std::nullopt;
  }
  if (fields.at + trailer > bytes.size()) return std::nullopt;
  packet.payload = bytes.subspan(fields.at, bytes.size() - fields.at - trailer);
  return packet;
}

}  // namespace crosstalk::roce
