#include "bench/host/dcb.hpp"

#include <gtest/gtest.h>
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>

#include <vector>

namespace crosstalk {
namespace {

template <class Struct>
std::string bytes_of(const Struct& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string attribute(std::uint16_t type, const std::string& payload) {
  const auto size = static_cast<std::uint16_t>(sizeof(nlattr) + payload.size());
  return bytes_of(nlattr{size, type}) + payload + std::string((4 - size % 4) % 4, '\0');
}

std::string message(std::uint16_t type, const std::string& payload) {
  const auto size = static_cast<std::uint32_t>(sizeof(nlmsghdr) + payload.size());
  return bytes_of(nlmsghdr{size, type, 0, 0, 0}) + payload;
}

/// Laid out as dcbnl_ieee_fill in the kernel's net/dcb/dcbnl.c does.
std::string reply(const std::string& ieee) {
  return message(RTM_GETDCB, bytes_of(dcbmsg{0, DCB_CMD_IEEE_GET, 0}) +
                                 attribute(DCB_ATTR_IFNAME, "eth10") +
                                 attribute(DCB_ATTR_IEEE, ieee) + attribute(DCB_ATTR_DCBX, "x"));
}

std::string full_reply() {
  ieee_pfc pfc{};
  pfc.pfc_en = 0b1000;
  pfc.requests[3] = 5'000'000'000;
  pfc.indications[7] = 9;
  std::string apps;
  for (const dcb_app app :
       {dcb_app{IEEE_8021QAZ_APP_SEL_DSCP, 3, 26}, dcb_app{IEEE_8021QAZ_APP_SEL_DSCP, 1, 26},
        dcb_app{IEEE_8021QAZ_APP_SEL_DGRAM, 5, 4791}, dcb_app{IEEE_8021QAZ_APP_SEL_DSCP, 6, 48}})
    apps += attribute(DCB_ATTR_IEEE_APP, bytes_of(app));
  return reply(attribute(DCB_ATTR_IEEE_ETS, bytes_of(ieee_ets{})) +
               attribute(DCB_ATTR_IEEE_PFC, bytes_of(pfc)) +
               attribute(DCB_ATTR_IEEE_APP_TABLE | NLA_F_NESTED, apps));
}

std::optional<DcbState> parse(const std::string& text) {
  return parse_dcb_reply(std::as_bytes(std::span(text)));
}

TEST(Dcb, AReplyGivesPfcPausesAndTheDscpMap) {
  const auto state = parse(full_reply());
  ASSERT_TRUE(state);
  EXPECT_EQ(state->pfc_enabled, 0b1000);
  EXPECT_EQ(state->pauses_sent, (std::array<std::uint64_t, 8>{0, 0, 0, 5'000'000'000}));
  EXPECT_EQ(state->pauses_received, (std::array<std::uint64_t, 8>{0, 0, 0, 0, 0, 0, 0, 9}));
  EXPECT_EQ(state->priority_of_dscp, (std::map<int, int>{{26, 3}, {48, 6}}));
}

TEST(Dcb, NoStateIsMadeUpFromARefusalOrAShortReply) {
  EXPECT_FALSE(parse(message(NLMSG_ERROR, bytes_of(nlmsgerr{-ENODEV, {}}))));
  EXPECT_EQ(errno, ENODEV);
  EXPECT_FALSE(parse(reply(attribute(DCB_ATTR_IEEE_APP_TABLE, ""))));
  EXPECT_EQ(errno, EOPNOTSUPP);
  EXPECT_FALSE(parse(reply(attribute(DCB_ATTR_IEEE_PFC, bytes_of(ieee_pfc{})).substr(0, 20))));
  EXPECT_FALSE(parse(reply(attribute(DCB_ATTR_IEEE_PFC, "x"))));
  const std::string whole = full_reply();
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_FALSE(parse(whole.substr(0, size)));
}

TEST(Dcb, LoopbackHasNone) { EXPECT_FALSE(read_dcb("lo")); }

}  // namespace
}  // namespace crosstalk
