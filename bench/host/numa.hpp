#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>

// Puts memory on a chosen NUMA node. It is a preference: a node that is full overflows.
namespace crosstalk {

/// Why this process cannot put memory on `node`. Empty if it can.
std::string numa_refusal(int node);

/// For the pages that have not been touched yet.
void prefer_numa_node(std::span<std::byte> memory, int node);

/// For what this thread and its new threads allocate, while this lives.
class NumaPreference {
 public:
  explicit NumaPreference(std::optional<int> node);
  NumaPreference(const NumaPreference&) = delete;
  NumaPreference& operator=(const NumaPreference&) = delete;
  ~NumaPreference();

  [[nodiscard]] bool is_in_force() const { return is_in_force_; }

 private:
  static constexpr std::size_t mask_words = 16;  // the kernel's limit of 1,024 nodes

  int earlier_mode_ = 0;
  std::array<unsigned long, mask_words> earlier_nodes_{};
  bool is_in_force_ = false;
};

}  // namespace crosstalk
