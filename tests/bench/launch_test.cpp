#include "bench/bootstrap/mpi_settings.hpp"
#include "bench/bootstrap/nccl_sockets.hpp"
#include "bench/bootstrap/same_arguments.hpp"
#include "bench/memory/descriptor_server.hpp"
#include "bench/memory/shared_file.hpp"
#include "support/helpers.hpp"

#include <netinet/in.h>

namespace crosstalk {
namespace {

using testing::Contains;
using testing::Key;
using testing::Not;
using testing::Pair;

std::vector<Nic> addressed_interfaces(const std::vector<std::string>& names) {
  const sockaddr_in address{.sin_family = AF_INET};
  std::vector<Nic> nics{{.name = "bond"}};
  for (const std::string& name : names)
    nics.push_back({name, SocketAddress(reinterpret_cast<const sockaddr&>(address))});
  return nics;
}

TEST(OpenMpiSettings, UseOnlyTheListThatTheSiteMayHave) {
  const auto interfaces = addressed_interfaces({"bond0", "ib0", "lo"});
  EXPECT_THAT(open_mpi_settings("bond0", interfaces, true),
              testing::AllOf(Contains(Pair("OMPI_MCA_btl_tcp_if_include", "bond0")),
                             Not(Contains(Key("OMPI_MCA_btl_tcp_if_exclude")))));
  EXPECT_THAT(open_mpi_settings("bond0", interfaces, false),
              testing::AllOf(Contains(Pair("OMPI_MCA_btl_tcp_if_exclude", "ib0,lo")),
                             Not(Contains(Key("OMPI_MCA_btl_tcp_if_include")))));
}

TEST(OpenMpiSettings, NeverExcludeAPrefixOfTheControlNic) {
  EXPECT_THAT(open_mpi_settings("eth10", addressed_interfaces({"eth1", "eth10"}), false),
              Contains(Pair("OMPI_MCA_btl_tcp_if_include", "eth10")));
}

TEST(DifferentArguments, OneHostOf512IsNamedInAShortMessage) {
  std::vector<RankArguments> ranks(4096);
  for (int rank = 0; rank < std::ssize(ranks); ++rank)
    ranks[rank] = {fmt::format("n{}", rank / 8), {{"--set", {"qps=2"}}, {"--json", {}}}};
  EXPECT_EQ(describe_differences(ranks), "");
  for (int rank = 2400; rank < 2408; ++rank) ranks[rank].arguments["--set"].emplace_back("mtu=256");
  EXPECT_EQ(describe_differences(ranks),
            "--set is 'qps=2' for ranks 0, 1, 2, 3 and 4084 more (on n0, n1, n2, n3 and 507 more), "
            "'qps=2' 'mtu=256' for ranks 2400, 2401, 2402, 2403 and 4 more (on n300)");
}

TEST(DescriptorServer, GivesOnlyWhatWasOfferedAndOnlyForItsKey) {
  DescriptorServer server;
  const Descriptor offered = create_memory_file(1);
  const Descriptor other = create_memory_file(1);
  server.offer(offered.get(), handle_of(offered).inode);
  const ServerAddress address = server.address();
  EXPECT_EQ(handle_of(fetch_descriptor(address, offered.get())).inode, handle_of(offered).inode);
  EXPECT_FALSE(fetch_descriptor(address, other.get()));
  EXPECT_FALSE(fetch_descriptor({address.name, address.key + 1}, offered.get()));
}

TEST(NcclSockets, CarryThePayloadUnlessNcclMayUseAnActivePort) {
  RdmaPort port{.device = "mlx5_0", .number = 1};
  port.state = "active";
  EXPECT_TRUE(nccl_has_rdma({}, {port}));
  EXPECT_TRUE(nccl_has_rdma({{{"NCCL_IB_DISABLE", "0"}}}, {port}));
  EXPECT_FALSE(nccl_has_rdma({}, {}));
  EXPECT_FALSE(nccl_has_rdma({{{"NCCL_IB_DISABLE", "1"}}}, {port}));
  EXPECT_FALSE(nccl_has_rdma({{{"NCCL_NET", "Socket"}}}, {port}));
  EXPECT_FALSE(nccl_has_rdma({{{"NCCL_IB_HCA", "^mlx5"}}}, {port}));
  port.state = "down";
  EXPECT_FALSE(nccl_has_rdma({}, {port}));
}

}  // namespace
}  // namespace crosstalk
