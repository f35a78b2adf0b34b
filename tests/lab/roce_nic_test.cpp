#include <set>

#include "lab/virtual_lab.hpp"
#include "support/helpers.hpp"

namespace crosstalk::roce {
namespace {

using namespace std::chrono_literals;
using End = VirtualLab::End;

constexpr const char* two_hosts = "fat-tree:hosts=2,leaves=2,spines=1,rate=100Mbps";

std::vector<ibv_wc_status> statuses_of(End& end) {
  std::vector<ibv_wc_status> statuses;
  for (const ibv_wc& completion : end.completions()) statuses.push_back(completion.status);
  return statuses;
}

End& with_noise(End& end) {
  for (std::size_t i = 0; i < end.memory.size(); ++i)
    end.memory[i] = static_cast<std::uint8_t>(Seed().with(i).bits());
  return end;
}

TEST(RocePackets, AreLaidOutAsTheSpecificationHasThem) {
  const std::array<std::uint8_t, 1> payload{0xaa};
  const auto bytes = encode({.kind = RocePacket::Kind::write,
                             .qp = 0x010203,
                             .psn = 0x040506,
                             .is_first = true,
                             .is_last = true,
                             .wants_ack = true,
                             .immediate = 0x31323334,
                             .address = 0x1112131415161718,
                             .key = 0x21222324,
                             .length = 1,
                             .payload = payload});
  // clang-format off
  EXPECT_EQ(bytes, (std::vector<std::uint8_t>{
      0x0b, 0x30, 0xff, 0xff, 0, 1, 2, 3, 0x80, 4, 5, 6,                                   // BTH
      0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0x21, 0x22, 0x23, 0x24, 0, 0, 0, 1,  // RETH
      0x31, 0x32, 0x33, 0x34, 0xaa, 0, 0, 0, 0, 0, 0, 0}));
  // clang-format on
  EXPECT_EQ(encode(decode(bytes).value()), bytes);
  for (std::size_t size = 0; size + 1 < bytes.size(); ++size)
    EXPECT_FALSE(decode(std::span(bytes).first(size))) << size;
}

TEST(RoceNic, SendsAtTheLinkRateAndSavesUpNothingWhileIdle) {
  VirtualLab lab(two_hosts, {});
  End& end = with_noise(lab.connect(0, 1, mebibyte));
  lab.run(100ms);
  end.post_write(mebibyte);
  lab.run(85ms);  // 256 frames of 4,178 bytes take 85.6 ms
  EXPECT_THAT(end.completions(), testing::IsEmpty());
  lab.run(2ms);
  EXPECT_THAT(statuses_of(end), ElementsAre(IBV_WC_SUCCESS));
  EXPECT_TRUE(end.peer->memory == end.memory);
  EXPECT_EQ(lab.counters(0).xmit_packets, 256);
  EXPECT_EQ(lab.counters(1).rcv_bytes, lab.counters(0).xmit_bytes);
}

TEST(RoceNic, GoesBackToALostPacketAcrossTheWrapOfItsNumbers) {
  VirtualLab lab(two_hosts, {});
  End& end = with_noise(lab.connect(0, 1, 400 * kibibyte, [](ibv_qp_attr& attributes) {
    attributes.sq_psn = attributes.rq_psn = psn_mask - 9;
  }));
  int sent = 0;
  lab.tap = [&](int nic, const Datagram&) { return nic != 0 || ++sent != 10; };
  end.post_write(end.memory.size());
  lab.run(100ms);
  EXPECT_THAT(statuses_of(end), ElementsAre(IBV_WC_SUCCESS));
  EXPECT_TRUE(end.peer->memory == end.memory);
  EXPECT_GE(sent, 102) << "the packet after the lost one is sent again too";
  EXPECT_EQ(lab.counters(1).out_of_sequence, 1);
  EXPECT_EQ(lab.counters(0).packet_seq_err, 1);
  EXPECT_EQ(lab.counters(0).local_ack_timeout_err, 0);
}

TEST(RoceNic, DeliversEachMessageOnceAndInOrderOverALossyLink) {
  constexpr std::uint32_t messages = 40;
  VirtualLab lab(two_hosts, {.faults = {"loss:leaf0-spine0=10%"}});
  End& end = with_noise(
      lab.connect(0, 1, 30'001, [](ibv_qp_attr& attributes) { attributes.timeout = 10; }));
  for (std::uint32_t i = 0; i < messages; ++i) {
    end.peer->post_receive();
    end.post_write(end.memory.size(), i);
  }
  lab.run(1s);
  EXPECT_EQ(statuses_of(end), std::vector(messages, IBV_WC_SUCCESS));
  ASSERT_EQ(end.peer->completions().size(), messages);
  for (std::uint32_t i = 0; i < messages; ++i) EXPECT_EQ(end.peer->completions()[i].imm_data, i);
  EXPECT_TRUE(end.peer->memory == end.memory);
  EXPECT_GT(lab.counters(0).packet_seq_err, 10);
}

TEST(RoceNic, GivesUpAfterItsRetriesAndFlushesTheRest) {
  VirtualLab lab(two_hosts, {});
  End& end = lab.connect(0, 1, 8, [](ibv_qp_attr& attributes) {
    attributes.timeout = 14;
    attributes.retry_cnt = 3;
  });
  lab.tap = [](int nic, const Datagram&) { return nic == 0; };
  end.post_write(8);
  end.post_write(8);
  lab.run(265ms);  // four waits of 4.096 µs × 2^14 take 268 ms
  EXPECT_THAT(end.completions(), testing::IsEmpty());
  lab.run(10ms);
  EXPECT_THAT(statuses_of(end), ElementsAre(IBV_WC_RETRY_EXC_ERR, IBV_WC_WR_FLUSH_ERR));
  EXPECT_EQ(lab.counters(0).local_ack_timeout_err, 4);
  EXPECT_EQ(lab.counters(0).req_transport_retries_exceeded, 1);
  EXPECT_EQ(lab.counters(1).duplicate_request, 6);
}

TEST(RoceNic, WaitsForAReceiveAsLongAsRnrRetryAllows) {
  VirtualLab lab(two_hosts, {});
  End& patient = lab.connect(0, 1, 8);
  End& hasty = lab.connect(0, 1, 8, [](ibv_qp_attr& attributes) { attributes.rnr_retry = 2; });
  for (End* end : {&patient, &hasty}) end->post_write(8, 1);
  lab.run(100ms);
  EXPECT_THAT(statuses_of(hasty), ElementsAre(IBV_WC_RNR_RETRY_EXC_ERR));
  EXPECT_THAT(patient.completions(), testing::IsEmpty());
  EXPECT_THAT(lab.counters(1).out_of_buffer, AllOf(testing::Gt(50), testing::Lt(100ms / 640us)));
  patient.peer->post_receive();
  lab.run(2ms);
  EXPECT_THAT(statuses_of(patient), ElementsAre(IBV_WC_SUCCESS));
}

TEST(RoceNic, AnOverrunCompletionQueueEndsItsQueuePair) {
  VirtualLab lab(two_hosts, {});
  End& end = lab.connect(0, 1, 8);
  for (int i = 0; i < 65; ++i) end.post_write(8);
  lab.run(10ms);
  EXPECT_EQ(end.completions().size(), 64);
  EXPECT_THAT(end.events, ElementsAre(IBV_EVENT_CQ_ERR, IBV_EVENT_QP_FATAL));
}

TEST(RoceNic, TheFlowLabelGivesTheSourcePortUnlessItIsIgnored) {
  const auto ports_with = [](const std::vector<std::string>& faults) {
    VirtualLab lab(two_hosts, {.faults = faults});
    std::set<int> ports;
    lab.tap = [&](int, const Datagram& datagram) {
      return ports.insert(datagram.source_port), true;
    };
    for (int pair = 0; pair < 3; ++pair)
      lab.connect(0, 1, 8,
                  [](ibv_qp_attr& attributes) { attributes.ah_attr.grh.flow_label = 0x12345; })
          .post_write(8);
    lab.run(5ms);
    return ports;
  };
  EXPECT_THAT(ports_with({}), ElementsAre(58177));  // as captured from Soft-RoCE
  EXPECT_THAT(ports_with({"ignore-flow-label"}),
              AllOf(testing::SizeIs(3), testing::Not(testing::Contains(58177))));
}

/// One write from h0, whose LIDs are 4 to 7, to h1, whose are 8 to 11. Each end's path is adjusted.
struct InfinibandWrite {
  using Adjust = std::function<void(ibv_qp_attr& attributes, bool is_sender)>;

  explicit InfinibandWrite(const Adjust& adjust, std::vector<std::string> pkeys = {})
      : lab(two_hosts, {.infiniband = true, .lmc = "2", .pkeys = std::move(pkeys)}) {
    End& end = with_noise(lab.connect(0, 1, 10'000, [&](ibv_qp_attr& attributes) {
      attributes.timeout = 12;
      adjust(attributes, attributes.ah_attr.dlid == 8);
    }));
    lab.tap = [this](int nic, const Datagram& datagram) {
      if (nic == 0 && first_packet.empty()) first_packet = datagram.bytes;
      return true;
    };
    end.post_write(10'000);
    lab.run(500ms);
    arrived = end.memory == end.peer->memory;
    EXPECT_THAT(statuses_of(end), ElementsAre(arrived ? IBV_WC_SUCCESS : IBV_WC_RETRY_EXC_ERR));
  }

  VirtualLab lab;
  std::vector<std::uint8_t> first_packet;
  bool arrived = false;
};

TEST(InfinibandNic, SendsALocalRouteHeaderAndItsKey) {
  const InfinibandWrite write(
      [](ibv_qp_attr& attributes, bool is_sender) {
        attributes.ah_attr.dlid =
            static_cast<std::uint16_t>(attributes.ah_attr.dlid + (is_sender ? 3 : 1));
        attributes.ah_attr.src_path_bits = is_sender ? 1 : 3;
        attributes.ah_attr.sl = 9;
        attributes.pkey_index = 1;
      },
      {"0x7fff,0x8012"});
  EXPECT_TRUE(write.arrived);
  // VL 1, SL 9, DLID 11, 1,034 words, SLID 5; and the BTH of a write's first packet.
  EXPECT_THAT(std::vector(write.first_packet.begin(), write.first_packet.begin() + 12),
              ElementsAre(0x10, 0x92, 0, 11, 0x04, 0x0a, 0, 5, 0x06, 0, 0x80, 0x12));
}

TEST(InfinibandNic, DropsWhatHasTheWrongLids) {
  const InfinibandWrite nobodys([](ibv_qp_attr& attributes, bool is_sender) {
    if (is_sender) attributes.ah_attr.dlid = 12;
  });
  EXPECT_FALSE(nobodys.arrived);
  EXPECT_EQ(nobodys.lab.counters(1).rcv_packets, 0);
  const InfinibandWrite other_destination([](ibv_qp_attr& attributes, bool is_sender) {
    if (is_sender) attributes.ah_attr.dlid = 9;
  });
  EXPECT_FALSE(other_destination.arrived);
  EXPECT_GT(other_destination.lab.counters(1).rcv_packets, 0);
  EXPECT_FALSE(InfinibandWrite([](ibv_qp_attr& attributes, bool is_sender) {
                 attributes.ah_attr.src_path_bits = is_sender ? 1 : 0;
               }).arrived);
}

TEST(InfinibandNic, TakesAGlobalRouteHeaderOnlyWhereBothEndsAgree) {
  const auto arrives = [](bool from_sender, bool from_receiver, std::uint8_t wrong_bits) {
    return InfinibandWrite([&](ibv_qp_attr& attributes, bool is_sender) {
             attributes.ah_attr.is_global = (is_sender ? from_sender : from_receiver) ? 1 : 0;
             if (is_sender) attributes.ah_attr.grh.dgid.raw[9] ^= wrong_bits;
           })
        .arrived;
  };
  EXPECT_TRUE(arrives(true, true, 0));
  EXPECT_FALSE(arrives(true, true, 1));
  EXPECT_FALSE(arrives(true, false, 0));
  EXPECT_FALSE(arrives(false, true, 0));
}

TEST(InfinibandNic, NeedsOnePartitionWithAFullMemberAndCountsViolations) {
  for (const auto& [sender, receiver, arrives] : {std::tuple{"0x8012", "0x8012", true},
                                                  {"0x8012", "0x0012", true},
                                                  {"0x0012", "0x8012", true},
                                                  {"0x7fff", "0x7fff", false},
                                                  {"0x8012", "0x8013", false},
                                                  {"0x8000", "0x8000", false}}) {
    const InfinibandWrite write([](ibv_qp_attr&, bool) {},
                                {std::string("h0=") + sender, std::string("h1=") + receiver});
    EXPECT_EQ(write.arrived, arrives) << sender << " to " << receiver;
    EXPECT_EQ(write.lab.counters(1).pkey_violations > 0, !arrives);
    EXPECT_EQ(write.lab.counters(1).xmit_packets > 0, arrives);
  }
  EXPECT_ANY_THROW(InfinibandWrite(
      [](ibv_qp_attr& attributes, bool) { attributes.pkey_index = pkey_table_size; }));
}

}  // namespace
}  // namespace crosstalk::roce
