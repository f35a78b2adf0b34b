#include "bench/paths/tracer.hpp"

#include <netdb.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "bench/time.hpp"
#include "core/descriptor.hpp"

// It needs the C library's timespec first.
#include <linux/errqueue.h>

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

struct IcmpError {
  bool has_expired = false;
  std::string sender;
};

std::optional<IcmpError> read_icmp_error(int socket) {
  alignas(cmsghdr) std::array<char, 512> control{};
  msghdr message{.msg_control = control.data(), .msg_controllen = control.size()};
  if (::recvmsg(socket, &message, MSG_ERRQUEUE) < 0) return std::nullopt;
  for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr;
       part = CMSG_NXTHDR(&message, part)) {
    if (part->cmsg_type != IP_RECVERR && part->cmsg_type != IPV6_RECVERR) continue;
    auto* error = reinterpret_cast<sock_extended_err*>(CMSG_DATA(part));
    if (error->ee_origin != SO_EE_ORIGIN_ICMP && error->ee_origin != SO_EE_ORIGIN_ICMP6) continue;
    return IcmpError{
        error->ee_type ==
            (error->ee_origin == SO_EE_ORIGIN_ICMP ? ICMP_TIME_EXCEEDED : ICMP6_TIME_EXCEEDED),
        SocketAddress(*SO_EE_OFFENDER(error)).text()};
  }
  return std::nullopt;
}

}  // namespace

Tracer::Answer Tracer::probe(const Target& target, int hop_limit, Duration probe_timeout) {
  const bool is_ipv4 = target.from.family() == AF_INET;
  const Descriptor socket(
      ::socket(target.from.family(),
               (target.is_tcp ? SOCK_STREAM : SOCK_DGRAM) | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  socket_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  socket_option(socket.get(), SOL_SOCKET, SO_LINGER, linger{1, 0});
  bind_to_interface(socket.get(), target.interface);
  const int level = is_ipv4 ? IPPROTO_IP : IPPROTO_IPV6;
  socket_option(socket.get(), level, is_ipv4 ? IP_RECVERR : IPV6_RECVERR, 1);
  socket_option(socket.get(), level, is_ipv4 ? IP_TTL : IPV6_UNICAST_HOPS, hop_limit);
  socket_option(socket.get(), level, is_ipv4 ? IP_TOS : IPV6_TCLASS, target.traffic_class);
  if (!socket || ::bind(socket.get(), target.from.get(), target.from.size()) != 0 ||
      (::connect(socket.get(), target.to.get(), target.to.size()) != 0 && errno != EINPROGRESS) ||
      (!target.is_tcp && ::send(socket.get(), "", 1, 0) < 0))
    return {Answer::Kind::unreachable};

  pollfd watched{socket.get(), static_cast<short>(target.is_tcp ? POLLOUT : 0), 0};
  if (::poll(&watched, 1, whole_milliseconds(probe_timeout)) <= 0) return {};
  int error = 0;
  socklen_t size = sizeof error;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (const auto icmp = read_icmp_error(socket.get()); icmp && icmp->has_expired)
    return {Answer::Kind::expired, icmp->sender};
  return {error == 0 || error == ECONNREFUSED ? Answer::Kind::arrived : Answer::Kind::unreachable};
}

Tracer::Answer Tracer::ask(const Target& target, int hop_limit) {
  // Linux answers one sender once a second, so the last probe leaves later than that. A switch that
  // limits all senders together may keep one of them waiting for much longer.
  const Time begun = now();
  const Time last_probe = begun + (is_rate_limited_ ? 8s : 1100ms);
  for (Duration probe_timeout = 50ms;;
       probe_timeout = std::min<Duration>(2 * probe_timeout, 400ms)) {
    std::this_thread::sleep_for(gap_);
    const bool is_last = now() >= last_probe;
    Answer answer = probe(target, hop_limit, probe_timeout);
    if (answer.kind == Answer::Kind::none && is_last) break;
    if (answer.kind == Answer::Kind::none) continue;
    gap_ = probe_timeout == 50ms ? scaled(gap_, 0.9) : std::clamp<Duration>(2 * gap_, 1ms, 100ms);
    is_rate_limited_ =
        is_rate_limited_ || (answer.kind == Answer::Kind::expired && now() - begun > 300ms);
    return answer;
  }
  return {};
}

TracedRoute Tracer::follow(const Target& target, std::optional<int> switches) {
  constexpr int most_switches = 16;
  TracedRoute route;
  while (std::ssize(route.hops) < switches.value_or(most_switches)) {
    Answer answer = ask(target, static_cast<int>(route.hops.size()) + 1);
    if (answer.kind == Answer::Kind::none) ++unanswered_traces_;
    route.is_whole = answer.kind == Answer::Kind::arrived;
    if (answer.kind != Answer::Kind::expired) return route;
    route.hops.push_back(std::move(answer.address));
  }
  route.is_whole = switches.has_value();
  return route;
}

TracedRoute Tracer::trace(const Target& target) {
  constexpr int traceroute_port = 33434;
  if (unanswered_traces_ > (has_traced_ ? 8 : 0)) return {};
  std::optional<int> switches;
  if (!target.is_tcp) {
    // A RoCE NIC would swallow the last probe, and might count it as an error. So it gets none.
    const auto [known, is_new] = plain_routes_.try_emplace(target.to.text());
    if (is_new)
      known->second =
          follow({target.from, target.to.with_port(traceroute_port), false, 0, target.interface},
                 std::nullopt);
    if (!known->second.is_whole) return known->second;
    switches = known->second.hops.size();
  }
  TracedRoute route = follow(target, switches);
  has_traced_ = has_traced_ || route.is_whole;
  return route;
}

void Tracer::try_again() {
  if (!has_traced_) return;
  unanswered_traces_ = 0;
  std::erase_if(plain_routes_, [](const auto& entry) { return !entry.second.is_whole; });
}

const std::string& HopNames::name_of(const std::string& address) {
  const auto [entry, is_new] = names_.try_emplace(address);
  const auto parsed = SocketAddress::parse(address);
  if (!is_new || is_slow_ || !parsed) return entry->second;
  std::array<char, NI_MAXHOST> name{};
  const Time asked = now();
  if (::getnameinfo(parsed->get(), parsed->size(), name.data(), name.size(), nullptr, 0,
                    NI_NAMEREQD) == 0)
    entry->second = name.data();
  is_slow_ = now() - asked > 1s;
  return entry->second;
}

}  // namespace crosstalk
