#include "lab/roce/device_context.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace crosstalk::roce {
namespace {

template <class Value>
std::span<std::uint8_t> bytes_of(Value& value) {
  return {reinterpret_cast<std::uint8_t*>(&value), sizeof value};
}

}  // namespace

std::optional<std::uint64_t> DeviceContext::translate(std::uint32_t domain, const ibv_sge& range,
                                                      unsigned access) const {
  const auto found = regions_.find(range.lkey);
  if (found == regions_.end()) return std::nullopt;
  const RegisterMemory& region = found->second;
  const std::uint64_t offset = range.addr - region.iova;
  if (region.domain != domain || (region.access & access) != access || offset > region.length ||
      range.length > region.length - offset)
    return std::nullopt;
  return region.address + offset;
}

template <class Byte, class Move>
bool DeviceContext::move_bytes(std::uint32_t domain, const ScatterList& list, std::uint64_t offset,
                               std::span<Byte> bytes, unsigned access, Move move) const {
  for (const ibv_sge& entry : list.entries) {
    const std::uint64_t skipped = std::min<std::uint64_t>(offset, entry.length);
    const auto part = bytes.first(std::min(bytes.size(), entry.length - skipped));
    offset -= skipped;
    if (part.empty()) continue;
    const auto address = translate(domain, entry, access);
    if (!address || !move(*address + skipped, part)) return false;
    bytes = bytes.subspan(part.size());
  }
  return bytes.empty();
}

bool DeviceContext::gather(std::uint32_t domain, const ScatterList& list, std::uint64_t offset,
                           std::span<std::uint8_t> into) const {
  return move_bytes(domain, list, offset, into, 0,
                    [&](std::uint64_t at, auto part) { return process_.read(at, part); });
}

bool DeviceContext::scatter(std::uint32_t domain, const ScatterList& list, std::uint64_t offset,
                            std::span<const std::uint8_t> from, unsigned access) const {
  return move_bytes(domain, list, offset, from, access,
                    [&](std::uint64_t at, auto part) { return process_.write(at, part); });
}

void DeviceContext::notify(std::uint32_t handle, CompletionQueue& queue) const {
  if (std::exchange(queue.is_armed, false)) process_.signal(queue.layout.channel_pipe, {handle});
}

void DeviceContext::arm(const ArmCq& command) {
  const auto found = queues_.find(command.cq);
  if (found == queues_.end()) return;
  CompletionQueue& queue = found->second;
  queue.is_armed = queue.layout.channel_pipe >= 0;
  // As on mlx5, an entry that the request had not seen raises the event at once.
  if (queue.produced != command.consumed) notify(command.cq, queue);
}

bool DeviceContext::complete(std::uint32_t cq, Cqe entry) {
  const auto found = queues_.find(cq);
  if (found == queues_.end() || found->second.has_overrun) return false;
  CompletionQueue& queue = found->second;
  const CreateCq& layout = queue.layout;
  const auto is_full = [&] { return queue.produced - queue.consumed >= layout.capacity; };
  if (is_full() && (!process_.read(layout.consumed_at, bytes_of(queue.consumed)) || is_full())) {
    queue.has_overrun = true;
    raise({cq, IBV_EVENT_CQ_ERR});
    return false;
  }
  const std::uint64_t slot = layout.ring + queue.produced % layout.capacity * sizeof entry;
  entry.lap = lap_of(queue.produced++, layout.capacity);
  const bool is_written = process_.write(slot, bytes_of(entry).first(offsetof(Cqe, lap))) &&
                          process_.write(slot + offsetof(Cqe, lap), bytes_of(entry.lap));
  notify(cq, queue);
  return is_written;
}

}  // namespace crosstalk::roce
