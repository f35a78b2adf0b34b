#include "bench/counters/kernel_counters.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(KernelCounters, AreReadByNameAndAbsentIsNotZero) {
  const ScratchFolder folder;
  folder.write("dev",
               "Inter-| Receive | Transmit\n"
               " eth10: 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9\n"
               "  eth1:5000000000 1 2 3 4 5 6 7 8000 9 10 11 12 13 14 15\n");
  folder.write("snmp", "Tcp: MaxConn RetransSegs InErrs\nTcp: -1 42 7\n");
  folder.write("netstat", "TcpExt: Other\nTcpExt: 1\nIpExt: InECT0Pkts InCEPkts\nIpExt: 5 0\n");
  std::map<std::string, std::int64_t> found;
  const auto add = [&](const CounterSet& counters) {
    const auto& rows = counters.rows();
    const auto values = counters.read();
    ASSERT_EQ(rows.size(), values.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
      if (values[i]) found[rows[i].nic + ' ' + rows[i].meaning] = values[i]->whole;
  };
  add(InterfaceCounters({{"eth1"}, {"gone"}}, folder.path()));
  add(ProtocolCounters(folder.path()));
  EXPECT_EQ(found, (std::map<std::string, std::int64_t>{{"eth1 bytes_in", 5'000'000'000},
                                                        {"eth1 bytes_out", 8000},
                                                        {"eth1 drops_in", 3},
                                                        {"eth1 drops_out", 11},
                                                        {" tcp_retransmits", 42},
                                                        {" ecn_marks_in", 0}}));
}

}  // namespace
}  // namespace crosstalk
