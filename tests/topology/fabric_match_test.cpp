#include "topology/fabric_match.hpp"

#include "support/helpers.hpp"
#include "topology/generators/generators.hpp"

namespace crosstalk {
namespace {

/// For a host that the fabric file gives mlx5_0 to mlx5_3.
std::vector<int> nics_for_devices(const std::vector<int>& numbers) {
  Fabric fabric = generate_fabric("fat-tree:hosts=1,nics=4,leaves=1");
  for (int nic = 0; nic < fabric.nic_count(); ++nic)
    fabric.nics[nic].device = fmt::format("mlx5_{}", nic);
  std::vector<LaunchedRank> ranks;
  ranks.reserve(numbers.size());
  for (const int number : numbers) ranks.push_back({"h0", fmt::format("mlx5_{}:1", number)});
  return match_ranks(fabric, ranks);
}

TEST(FabricMatch, NamesDecideAndTwoDevicesNeverShareANic) {
  EXPECT_THAT(nics_for_devices({3, 1, 1}), ElementsAre(3, 1, 1));
  EXPECT_THAT(nics_for_devices({1, 0, 2, 9}), ElementsAre(1, 0, 2, 3));
  EXPECT_THAT(nics_for_devices({0, 3, 4, 5}), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(refusal([] { nics_for_devices({1, 9}); }), HasSubstr("no mlx5_9:1 on h0"));
}

}  // namespace
}  // namespace crosstalk
