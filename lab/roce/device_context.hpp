#pragma once

#include <map>
#include <optional>
#include <span>

#include "lab/roce/commands.hpp"

namespace crosstalk::roce {

/// A process as a NIC reaches it: by DMA, and by interrupts.
class HostProcess {
 public:
  virtual ~HostProcess() = default;

  [[nodiscard]] virtual bool read(std::uint64_t address, std::span<std::uint8_t> into) = 0;
  [[nodiscard]] virtual bool write(std::uint64_t address, std::span<const std::uint8_t> from) = 0;
  /// `pipe` is a descriptor of that process.
  virtual void signal(int pipe, Event event) = 0;
};

/// What the NIC holds for one opening of the device: memory keys and completion queues.
class DeviceContext {
 public:
  explicit DeviceContext(HostProcess& process) : process_(process) {}

  void open(const OpenDevice& command) { async_pipe_ = command.async_pipe; }
  void raise(Event event) const { process_.signal(async_pipe_, event); }

  void register_memory(std::uint32_t key, const RegisterMemory& region) { regions_[key] = region; }
  void deregister_memory(std::uint32_t key) { regions_.erase(key); }
  /// The address in the process, if the key is of this domain, covers `range` and grants `access`.
  [[nodiscard]] std::optional<std::uint64_t> translate(std::uint32_t domain, const ibv_sge& range,
                                                       unsigned access) const;
  // Each moves part of a list's bytes, from `offset` on. False if its keys do not allow that.
  [[nodiscard]] bool gather(std::uint32_t domain, const ScatterList& list, std::uint64_t offset,
                            std::span<std::uint8_t> into) const;
  [[nodiscard]] bool scatter(std::uint32_t domain, const ScatterList& list, std::uint64_t offset,
                             std::span<const std::uint8_t> from, unsigned access) const;

  void create_cq(std::uint32_t handle, const CreateCq& queue) { queues_[handle] = {queue}; }
  void destroy_cq(std::uint32_t handle) { queues_.erase(handle); }
  void arm(const ArmCq& command);
  /// False if the queue has overrun, which ends it for good.
  [[nodiscard]] bool complete(std::uint32_t cq, Cqe entry);

  /// Counts its QPs, to take a bond's members in turn.
  int affinity = 0;

 private:
  struct CompletionQueue {
    CreateCq layout;
    std::uint64_t produced = 0;
    std::uint64_t consumed = 0;  ///< as last read
    bool is_armed = false;
    bool has_overrun = false;
  };

  template <class Byte, class Move>
  bool move_bytes(std::uint32_t domain, const ScatterList& list, std::uint64_t offset,
                  std::span<Byte> bytes, unsigned access, Move move) const;
  void notify(std::uint32_t handle, CompletionQueue& queue) const;

  HostProcess& process_;
  int async_pipe_ = -1;
  std::map<std::uint32_t, RegisterMemory> regions_;
  std::map<std::uint32_t, CompletionQueue> queues_;
};

}  // namespace crosstalk::roce
