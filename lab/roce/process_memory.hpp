#pragma once

#include <sys/types.h>

#include "lab/roce/device_context.hpp"

namespace crosstalk::roce {

/// Another process of the lab. Like DMA, this goes on working while that process is stopped.
class ProcessMemory final : public HostProcess {
 public:
  explicit ProcessMemory(pid_t process) : process_(process) {}

  bool read(std::uint64_t address, std::span<std::uint8_t> into) override;
  bool write(std::uint64_t address, std::span<const std::uint8_t> from) override;
  void signal(int pipe, Event event) override;

 private:
  pid_t process_;
};

/// Refuses a machine on which one process of the lab may not reach another's memory.
void require_process_access();

}  // namespace crosstalk::roce
