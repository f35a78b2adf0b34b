#include "bench/host/numa.hpp"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "core/error.hpp"

namespace crosstalk {
namespace {

constexpr unsigned long most_nodes = 1024;
constexpr int nodes_per_word = 64;

std::array<unsigned long, most_nodes / nodes_per_word> mask_of(int node) {
  std::array<unsigned long, most_nodes / nodes_per_word> mask{};
  mask.at(node / nodes_per_word) = 1UL << node % nodes_per_word;
  return mask;
}

}  // namespace

NumaPreference::NumaPreference(std::optional<int> node)
    : is_in_force_(
          node &&
          ::syscall(SYS_get_mempolicy, &earlier_mode_, earlier_nodes_.data(), most_nodes, nullptr,
                    0) == 0 &&
          ::syscall(SYS_set_mempolicy, MPOL_PREFERRED, mask_of(*node).data(), most_nodes) == 0) {}

NumaPreference::~NumaPreference() {
  if (is_in_force_) ::syscall(SYS_set_mempolicy, earlier_mode_, earlier_nodes_.data(), most_nodes);
}

std::string numa_refusal(int node) {
  if (NumaPreference(node).is_in_force()) return "";
  return errno == EINVAL ? "the job may not use that node's memory" : errno_text();
}

void prefer_numa_node(std::span<std::byte> memory, int node) {
  ::syscall(SYS_mbind, memory.data(), memory.size(), MPOL_PREFERRED, mask_of(node).data(),
            most_nodes, 0);
}

}  // namespace crosstalk
