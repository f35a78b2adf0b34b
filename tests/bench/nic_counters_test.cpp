#include "bench/counters/nic_counters.hpp"

#include "core/files.hpp"
#include "core/text.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

namespace fs = std::filesystem;
using testing::IsSupersetOf;
using Counts = std::map<std::string, std::int64_t>;

/// Each meaning's sum in its units, and each priority's.
Counts counts_of(const NicCounters& counters) {
  Counts counts;
  const auto values = counters.read();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const CounterRow& row = counters.rows()[i];
    EXPECT_NE(values[i].has_value(), row.absent_because.has_value()) << row.meaning;
    if (!values[i]) continue;
    counts[row.meaning] += values[i]->whole * row.scale.value_or(1);
    if (row.priority && values[i]->whole > 0)
      counts[fmt::format("{}.{}", row.meaning, *row.priority)] += values[i]->whole;
  }
  return counts;
}

CounterRow row_of(const NicCounters& counters, std::string_view meaning) {
  const auto& rows = counters.rows();
  return rows.at(std::ranges::find(rows, meaning, &CounterRow::meaning) - rows.begin());
}

/// Lines of "name: value", as `ethtool -S` prints them.
EthtoolStatistics statistics_from(std::string driver, std::string_view text) {
  EthtoolStatistics statistics{.driver = std::move(driver)};
  for (const auto line : split(text, '\n'))
    if (const auto value = to_integer(line.substr(line.rfind(':') + 1)))
      statistics.values.emplace_back(line.substr(0, line.rfind(':')), *value);
  return statistics;
}

class InventedNic : public testing::Test {
 protected:
  NicCounters finder(const fs::path& sysfs, NicPort nic) {
    const auto look_up = [](const auto& by_name) {
      return [&by_name](const std::string& name) {
        const auto found = by_name.find(name);
        return found == by_name.end() ? std::nullopt : std::optional(found->second);
      };
    };
    return NicCounters(std::move(nic), {sysfs, look_up(ethtool), look_up(dcb)});
  }
  NicCounters finder() { return finder(folder.path(), {"eth0", "rdma0", 1}); }

  /// The files hold 1, 2, 3 and so on.
  void write_port(const std::string& subfolder, std::string_view names) const {
    int value = 0;
    for (const auto name : words(names))
      folder.write(fmt::format("class/infiniband/rdma0/ports/1/{}/{}", subfolder, name),
                   fmt::format("{}\n", ++value));
  }

  ScratchFolder folder;
  std::map<std::string, EthtoolStatistics> ethtool;
  std::map<std::string, DcbState> dcb;
};

TEST_F(InventedNic, WhatAVirtualFunctionListsAndCannotFillIsAbsent) {
  const auto counts_with = [&](int wire_bytes) {
    ethtool["eth0"] = statistics_from(
        "mlx5_core", fmt::format("tx_vport_rdma_unicast_bytes:900\nrx_bytes_phy:{0}\n"
                                 "tx_bytes_phy:{0}\nrx_pause_ctrl_phy:0\nrx_crc_errors_phy:0",
                                 wire_bytes));
    return counts_of(finder());
  };
  EXPECT_THAT(counts_with(1000), IsSupersetOf(Counts{{"pause_frames_in", 0}, {"errors_in", 0}}));
  EXPECT_EQ(counts_with(0), (Counts{{"rdma_bytes_out", 900}}));
  EXPECT_THAT(row_of(finder(), "pause_frames_in").absent_because.value_or(""),
              HasSubstr("virtual function"));
}

class SampleNic : public InventedNic {
 protected:
  void SetUp() override {
    if (!fs::exists(samples)) GTEST_SKIP() << samples << " is not here";
  }
  NicCounters port(const std::string& tree, const std::string& device, int number = 1) {
    return finder(samples / tree, {device, device, number});
  }
  NicCounters interface(const std::string& driver) {
    ethtool["eth0"] =
        statistics_from(driver, read_text_file(samples / ("ethtool-S-" + driver + ".txt")));
    return finder(folder.path(), {"eth0"});
  }

  fs::path samples = fs::path(CROSSTALK_SAMPLES) / "counters";
};

TEST_F(SampleNic, Mlx5OnInfiniBand) {
  const NicCounters counters = port("sysfs-mlx5", "mlx5_0");
  EXPECT_EQ(counts_of(counters), (Counts{{"rdma_bytes_in", 4 * 18126345378},
                                         {"rdma_bytes_out", 4 * 2880761508848},
                                         {"rdma_packets_in", 541889824},
                                         {"rdma_packets_out", 10907922116},
                                         {"transmit_wait", 0},
                                         {"out_of_sequence", 1},
                                         {"sequence_naks_in", 1},
                                         {"ack_timeouts", 131},
                                         {"rdma_retransmits", 99},
                                         {"out_of_buffer", 0},
                                         {"discards_out", 0},
                                         {"link_downs", 0},
                                         {"link_recoveries", 0},
                                         {"symbol_errors", 0},
                                         {"integrity_errors", 0},
                                         {"errors_in", 0}}));
  EXPECT_THAT(row_of(counters, "rdma_bytes_out").source,
              HasSubstr("ports/1/counters/port_xmit_data"));
  EXPECT_THAT(row_of(counters, "pause_frames_in").absent_because.value(), HasSubstr("InfiniBand"));
}

TEST_F(SampleNic, EachPortOfMlx4AndOmniPath) {
  EXPECT_THAT(counts_of(port("sysfs-mlx4-hfi1", "mlx4_0", 1)),
              IsSupersetOf(Counts{{"rdma_bytes_out", 4 * 26509113295}, {"transmit_wait", 3599}}));
  EXPECT_THAT(counts_of(port("sysfs-mlx4-hfi1", "mlx4_0", 2)),
              IsSupersetOf(Counts{{"rdma_bytes_in", 4 * 2460436784}, {"transmit_wait", 3846}}));
  EXPECT_EQ(counts_of(port("sysfs-mlx4-hfi1", "hfi1_0")).at("rdma_bytes_in"), 4 * 345091702026);
}

TEST_F(SampleNic, NotAvailableIsAbsent) {
  const NicCounters counters = port("sysfs-i40iw-no-pma", "i40iw0");
  EXPECT_EQ(counts_of(counters), Counts{});
  EXPECT_THAT(row_of(counters, "rdma_bytes_out").absent_because.value(), HasSubstr("N/A (no PMA)"));
}

TEST_F(SampleNic, EthtoolOfMlx5) {
  EXPECT_EQ(counts_of(interface("mlx5_core")), (Counts{{"wire_bytes_in", 2202570777997},
                                                       {"wire_bytes_out", 2662454044895},
                                                       {"rdma_bytes_in", 0},
                                                       {"rdma_bytes_out", 0},
                                                       {"rdma_packets_in", 0},
                                                       {"rdma_packets_out", 0},
                                                       {"pause_frames_in", 0},
                                                       {"pause_frames_out", 0},
                                                       {"pause_us_in", 0},
                                                       {"pause_us_out", 0},
                                                       {"discards_in", 0},
                                                       {"discards_out", 0},
                                                       {"link_downs", 0},
                                                       {"symbol_errors", 0},
                                                       {"errors_in", 0},
                                                       {"fec_corrections", 0}}));
}

TEST_F(SampleNic, EthtoolOfBnxt) {
  const NicCounters counters = interface("bnxt_en");
  EXPECT_EQ(counts_of(counters), (Counts{{"wire_bytes_in", 577687185962088},
                                         {"wire_bytes_out", 770394433789550},
                                         {"pause_frames_in", 0},
                                         {"pause_frames_out", 0},
                                         {"pause_us_in", 0},
                                         {"pause_us_out", 0},
                                         {"discards_in", 49337},
                                         {"discards_out", 0},
                                         {"link_downs", 0},
                                         {"symbol_errors", 0},
                                         {"errors_in", 0},
                                         {"fec_corrections", 0}}));
  EXPECT_EQ(std::ranges::count(counters.rows(), "pause_frames_in", &CounterRow::meaning), 9);
  EXPECT_EQ(row_of(counters, "pause_frames_in").refresh_ns, 1'000'000'000);
}

TEST_F(SampleNic, EthtoolOfIce) {
  EXPECT_EQ(counts_of(interface("ice")), (Counts{{"wire_bytes_in", 848255752},
                                                 {"wire_bytes_out", 74057390445},
                                                 {"pause_frames_in", 0},
                                                 {"pause_frames_out", 0},
                                                 {"discards_in", 0},
                                                 {"symbol_errors", 0},
                                                 {"errors_in", 0}}));
}

struct Family {
  std::string_view name;
  std::string_view files;
  std::string_view meanings;  ///< of each file; "-" for none
};

class RdmaFamily : public InventedNic, public testing::WithParamInterface<Family> {};

TEST_P(RdmaFamily, HasItsNamesMappedToTheCommonMeanings) {
  write_port("hw_counters", GetParam().files);
  Counts wanted;
  int value = 0;
  for (const auto meaning : words(GetParam().meanings)) wanted[std::string(meaning)] += ++value;
  wanted.erase("-");
  EXPECT_EQ(counts_of(finder()), wanted);
}

INSTANTIATE_TEST_SUITE_P(
    All, RdmaFamily,
    testing::Values(
        Family{
            "mlx5",
            "np_ecn_marked_roce_packets np_cnp_sent rp_cnp_handled rp_cnp_ignored out_of_sequence "
            "packet_seq_err local_ack_timeout_err roce_adp_retrans req_transport_retries_exceeded "
            "out_of_buffer lifespan",
            "rdma_ecn_marks_in cnps_sent cnps_handled cnps_ignored out_of_sequence "
            "sequence_naks_in "
            "ack_timeouts rdma_retransmits retries_exceeded out_of_buffer -"},
        Family{"bnxt_re",
               "rx_ecn_marked_pkts tx_cnp_pkts rx_cnp_pkts oos_drop_count seq_err_naks_rcvd "
               "to_retransmits "
               "max_retry_exceeded rx_out_of_buffer rx_roce_discards tx_roce_discards tx_bytes "
               "rx_bytes",
               "rdma_ecn_marks_in cnps_sent cnps_handled out_of_sequence sequence_naks_in "
               "ack_timeouts "
               "retries_exceeded out_of_buffer rdma_discards_in rdma_discards_out rdma_bytes_out "
               "rdma_bytes_in"},
        Family{"bnxt_re_renamed", "np_ecn_marked_roce_packets np_cnp_pkts rp_cnp_handled",
               "rdma_ecn_marks_in cnps_sent cnps_handled"},
        Family{"irdma",
               "RxECNMrkd cnpSent cnpHandled cnpIgnored ip4InDiscards ip6InDiscards ip4InOctets "
               "ip6InOctets ip4OutOctets ip6OutOctets",
               "rdma_ecn_marks_in cnps_sent cnps_handled cnps_ignored rdma_discards_in "
               "rdma_discards_in "
               "rdma_bytes_in rdma_bytes_in rdma_bytes_out rdma_bytes_out"},
        Family{"ionic",
               "rx_rdma_ecn_pkts tx_rdma_cnp_pkts rx_rdma_cnp_pkts resp_rx_outouf_seq "
               "req_rx_pkt_seq_err "
               "tx_rdma_ack_timeout tx_rdma_retx_pkts req_tx_retry_excd_err resp_rx_outof_buf "
               "tx_rdma_ucast_bytes rx_rdma_ucast_bytes",
               "rdma_ecn_marks_in cnps_sent cnps_handled out_of_sequence sequence_naks_in "
               "ack_timeouts "
               "rdma_retransmits retries_exceeded out_of_buffer rdma_bytes_out rdma_bytes_in"},
        Family{"efa", "tx_bytes rx_bytes rx_drops retrans_pkts retrans_timeout_events",
               "rdma_bytes_out rdma_bytes_in rdma_discards_in rdma_retransmits ack_timeouts"},
        Family{"rxe",
               "sent_pkts rcvd_pkts out_of_seq_request rcvd_seq_err completer_retry_err "
               "retry_exceeded_err send_rnr_err link_downed ack_deferred",
               "rdma_packets_out rdma_packets_in out_of_sequence sequence_naks_in rdma_retransmits "
               "retries_exceeded out_of_buffer link_downs -"}),
    [](const auto& given) { return std::string(given.param.name); });

TEST_F(InventedNic, PausesAreByPriorityAndNeverCountedTwice) {
  const Counts wanted{{"pause_frames_in", 7},
                      {"pause_frames_in.3", 5},
                      {"pause_frames_out", 11},
                      {"pause_frames_out.4", 11}};
  for (const auto& [driver, text] : std::map<std::string, std::string>{
           {"mlx5_core",
            "rx_prio3_pause: 5\nrx_global_pause: 2\nrx_pause_ctrl_phy: 7\ntx_prio4_pause: 11"},
           {"bnxt_en",
            "rx_pfc_ena_frames_pri3: 5\nrx_pause_frames: 2\nrx_pfc_frames: "
            "5\ntx_pfc_ena_frames_pri4: 11"},
           {"ice",
            "rx_priority_3_xoff.nic: 5\nrx_priority_3_xon.nic: 5\nlink_xoff_rx.nic: "
            "2\ntx_priority_4_xoff.nic: 11"}}) {
    ethtool["eth0"] = statistics_from(driver, text);
    dcb["eth0"].pauses_received[3] = 5;
    EXPECT_EQ(counts_of(finder()), wanted) << driver;
  }
}

TEST_F(InventedNic, PauseTimeIsInMicroseconds) {
  for (const auto& [driver, name] :
       std::map<std::string, std::string>{{"mlx5_core", "rx_prio3_pause_duration"},
                                          {"bnxt_en", "pfc_pri3_rx_duration_us"},
                                          {"ionic", "rx_pripause_3_1us_count"}}) {
    ethtool["eth0"] = statistics_from(driver, name + ": 40");
    EXPECT_EQ(counts_of(finder()), (Counts{{"pause_us_in", 40}, {"pause_us_in.3", 40}})) << driver;
  }
}

TEST_F(InventedNic, DcbIsBelievedOnlyWhereItIsKnownToCount) {
  ethtool["eth0"] = statistics_from("other", "rx_bytes: 9");
  dcb["eth0"].pfc_enabled = 8;
  EXPECT_EQ(counts_of(finder()), Counts{});
  dcb["eth0"].pauses_sent[3] = 6;
  EXPECT_EQ(counts_of(finder()),
            (Counts{{"pause_frames_in", 0}, {"pause_frames_out", 6}, {"pause_frames_out.3", 6}}));
}

TEST_F(InventedNic, AVlanOnABondAddsItsPorts) {
  for (const char* link : {"eth0/lower_bond0", "bond0/lower_p0", "bond0/lower_p1"})
    folder.write(fmt::format("class/net/{}", link), "");
  ethtool["p0"] = statistics_from("mlx5_core", "rx_prio3_pause: 5");
  ethtool["p1"] = statistics_from("mlx5_core", "rx_prio3_pause: 30");
  EXPECT_EQ(counts_of(finder()).at("pause_frames_in.3"), 35);
}

TEST_F(InventedNic, ZerosThatAKindOfPortNeverMovesAreAbsent) {
  write_port("counters", "port_xmit_wait");
  ethtool["eth0"] = statistics_from("mlx5_core", "rx_pause_ctrl_phy: 0");
  folder.write("class/infiniband/rdma0/ports/1/link_layer", "Ethernet\n");
  EXPECT_EQ(counts_of(finder()), (Counts{{"pause_frames_in", 0}}));
  folder.write("class/infiniband/rdma0/ports/1/link_layer", "InfiniBand\n");
  EXPECT_EQ(counts_of(finder()), (Counts{{"transmit_wait", 1}}));
}

TEST_F(InventedNic, HiddenCountersAreExplained) {
  EXPECT_THAT(row_of(finder(), "cnps_sent").absent_because.value(), HasSubstr("container"));
  EXPECT_THAT(check_counters({"lo"}).absent["the NIC has no RDMA device"],
              testing::Contains("cnps_sent"));
  EXPECT_THAT(check_counters({"lo"}).readable, testing::Contains("bytes_out"));
}

}  // namespace
}  // namespace crosstalk
