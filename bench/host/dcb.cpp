#include "bench/host/dcb.hpp"

#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "core/descriptor.hpp"

namespace crosstalk {
namespace {

using NetlinkBytes = std::span<const std::byte>;

/// The only message that is ever sent. A netlink library would be one more thing for a site to
/// lack.
struct DcbRequest {
  nlmsghdr header{sizeof(DcbRequest), RTM_GETDCB, NLM_F_REQUEST};
  dcbmsg command{.cmd = DCB_CMD_IEEE_GET};
  nlattr name_header{sizeof(nlattr) + IFNAMSIZ, DCB_ATTR_IFNAME};
  std::array<char, IFNAMSIZ> name{};
};

std::nullopt_t fail(int error) {
  errno = error;
  return std::nullopt;
}

/// A copy, because netlink aligns to 4 bytes and `ieee_pfc` needs 8.
template <class Struct>
std::optional<Struct> read_as(NetlinkBytes payload) {
  if (payload.size() < sizeof(Struct)) return std::nullopt;
  Struct value;
  std::memcpy(&value, payload.data(), sizeof value);
  return value;
}

/// The payloads of the attributes of one type.
std::vector<NetlinkBytes> attributes(NetlinkBytes payload, int type) {
  std::vector<NetlinkBytes> found;
  while (const auto header = read_as<nlattr>(payload)) {
    if (header->nla_len < sizeof(nlattr) || header->nla_len > payload.size()) break;
    if ((header->nla_type & NLA_TYPE_MASK) == type)
      found.push_back(payload.first(header->nla_len).subspan(sizeof(nlattr)));
    payload = payload.subspan(std::min<std::size_t>(NLA_ALIGN(header->nla_len), payload.size()));
  }
  return found;
}

NetlinkBytes attribute(NetlinkBytes payload, int type) {
  const auto found = attributes(payload, type);
  return found.empty() ? NetlinkBytes() : found.front();
}

std::map<int, int> dscp_priorities(NetlinkBytes table) {
  std::map<int, int> priorities;
  for (const NetlinkBytes entry : attributes(table, DCB_ATTR_IEEE_APP)) {
    const auto app = read_as<dcb_app>(entry);
    if (!app || app->selector != IEEE_8021QAZ_APP_SEL_DSCP) continue;
    // The table may give one DSCP several priorities; the highest is taken.
    int& priority = priorities[app->protocol];
    priority = std::max<int>(priority, app->priority);
  }
  return priorities;
}

}  // namespace

std::optional<DcbState> parse_dcb_reply(NetlinkBytes reply) {
  const auto header = read_as<nlmsghdr>(reply);
  constexpr std::size_t before_attributes = sizeof(nlmsghdr) + sizeof(dcbmsg);
  if (!header || header->nlmsg_len < before_attributes || header->nlmsg_len > reply.size())
    return fail(EBADMSG);
  if (header->nlmsg_type == NLMSG_ERROR)
    return fail(-read_as<int>(reply.subspan(sizeof(nlmsghdr))).value_or(-EBADMSG));

  const NetlinkBytes ieee =
      attribute(reply.first(header->nlmsg_len).subspan(before_attributes), DCB_ATTR_IEEE);
  const auto pfc = read_as<ieee_pfc>(attribute(ieee, DCB_ATTR_IEEE_PFC));
  if (!pfc) return fail(EOPNOTSUPP);
  DcbState state{.pfc_enabled = pfc->pfc_en,
                 .priority_of_dscp = dscp_priorities(attribute(ieee, DCB_ATTR_IEEE_APP_TABLE))};
  std::ranges::copy(pfc->requests, state.pauses_sent.begin());
  std::ranges::copy(pfc->indications, state.pauses_received.begin());
  return state;
}

std::optional<DcbState> read_dcb(const std::string& interface) {
  if (interface.size() >= IFNAMSIZ) return fail(ENODEV);
  const Descriptor socket(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
  DcbRequest request;
  interface.copy(request.name.data(), interface.size());
  if (!socket || ::send(socket.get(), &request, sizeof request, 0) < 0) return std::nullopt;
  std::vector<std::byte> buffer(std::size_t{16} << 10);  // the kernel's reply is at most 8 KiB
  const ssize_t size = ::recv(socket.get(), buffer.data(), buffer.size(), 0);
  if (size < 0) return std::nullopt;
  return parse_dcb_reply(NetlinkBytes(buffer).first(static_cast<std::size_t>(size)));
}

}  // namespace crosstalk
