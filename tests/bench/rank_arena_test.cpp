#include "bench/setup/rank_arena.hpp"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

int memory_policy_at(const std::byte* address) {
  int mode = -1;
  ::syscall(SYS_get_mempolicy, &mode, nullptr, 0, address, address != nullptr ? MPOL_F_ADDR : 0);
  return mode;
}

TEST(RankArena, ItsPagesPreferTheNicsNodeAndLaterAllocationsDoNot) {
  if (const std::string why = numa_refusal(0); !why.empty()) GTEST_SKIP() << why;
  const int before = memory_policy_at(nullptr);
  for (const bool is_shared : {false, true}) {
    const auto bound = make_rank_arena({.memory_node = 0}, Memory::host, mebibyte, is_shared);
    EXPECT_EQ(memory_policy_at(bound->bytes().data()), MPOL_PREFERRED);
    const auto unbound = make_rank_arena({}, Memory::host, mebibyte, is_shared);
    EXPECT_EQ(memory_policy_at(unbound->bytes().data()), MPOL_DEFAULT);
  }
  EXPECT_EQ(memory_policy_at(nullptr), before);
  EXPECT_NE(numa_refusal(1000), "");
}

}  // namespace
}  // namespace crosstalk
