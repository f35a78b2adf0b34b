#include "bench/transports/tcp/tcp_connect.hpp"

#include <netinet/tcp.h>
#include <poll.h>

#include <list>
#include <map>
#include <random>

#include "bench/bootstrap/communicator.hpp"
#include "bench/time.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

constexpr int most_attempts = 200;

struct Listing {
  SocketAddress address;
  std::uint64_t token;
};

/// The first bytes of a connection. A caller without the listener's token is dropped.
struct TcpGreeting {
  std::uint64_t token;
  std::int32_t peer;
  std::int32_t flow;
};

[[noreturn]] void fail_to_open() {
  throw RunError("cannot open a socket: {}{}", errno_text(),
                 errno == EMFILE ? "; raise `ulimit -n`, or use fewer flows" : "");
}

class TcpConnector {
 public:
  explicit TcpConnector(const ConnectionSetup& setup)
      : setup_(setup), flows_(setup.job.transport.flows), own_(setup.members.rank()) {
    sockets_.resize(setup.channels.size() * flows_);
  }

  std::vector<Descriptor> connect() && {
    exchange_listings();
    for (std::size_t slot = 0; slot < sockets_.size(); ++slot) {
      if (channel_at(slot).outgoing)
        dial(slot);
      else
        awaited_[{channel_at(slot).peer, static_cast<int>(slot % flows_)}] = slot;
    }
    const Time deadline = now() + setup_.timeout;
    while (!dialling_.empty() || !failed_.empty() || !awaited_.empty()) {
      if (now() > deadline) fail_as_late();
      advance();
    }
    return std::move(sockets_);
  }

 private:
  struct Caller {
    Descriptor socket;
    TcpGreeting greeting{};
    std::size_t heard = 0;
  };

  [[nodiscard]] const Channel& channel_at(std::size_t slot) const {
    return setup_.channels[slot / flows_];
  }

  /// Accepted sockets inherit these options, so acknowledgements travel in the job's class too.
  [[nodiscard]] Descriptor open_socket() const {
    const int family = setup_.context.devices.nic.address->family();
    Descriptor socket(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!socket) fail_to_open();
    socket_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    socket_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
    // Closing by reset leaves no TIME_WAIT, so the trial's next phase can use the same ports.
    socket_option(socket.get(), SOL_SOCKET, SO_LINGER, linger{1, 0});
    if (const auto wanted = setup_.job.transport.traffic_class) {
      const bool is_set = family == AF_INET
                              ? socket_option(socket.get(), IPPROTO_IP, IP_TOS, *wanted)
                              : socket_option(socket.get(), IPPROTO_IPV6, IPV6_TCLASS, *wanted);
      if (!is_set)
        throw RunError("cannot set traffic class {}: {}; leave traffic_class unset", *wanted,
                       errno_text());
    }
    return socket;
  }

  /// Tries ports until one can be bound and `use` succeeds with it.
  template <class Use>
  Descriptor open_on_drawn_port(PortRange ports, Seed seed, Use use) const {
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      const int drawn = ports.pick(seed, attempt);
      const bool kernel_chooses = setup_.job.transport.paths == Paths::native;
      const SocketAddress local =
          setup_.context.devices.nic.address->with_port(kernel_chooses ? 0 : drawn);
      Descriptor socket = open_socket();
      if (::bind(socket.get(), local.get(), local.size()) == 0 && use(socket)) return socket;
      if (errno != EADDRINUSE && errno != EADDRNOTAVAIL) break;
    }
    return {};
  }

  void listen() {
    listener_ = open_on_drawn_port(
        listening_ports, listener_seed(setup_.entropy, setup_.job.ranks[own_]),
        [](const Descriptor& socket) { return ::listen(socket.get(), SOMAXCONN) == 0; });
    if (!listener_)
      throw RunError(
          "cannot listen on {} ({}): {}; check the address with `ip addr`, and the ports in use "
          "with `ss -ltn`",
          setup_.context.devices.nic.name, setup_.context.devices.nic.address->text(),
          errno_text());
  }

  void exchange_listings() {
    const auto answers = setup_.trade<Listing>([&] {
      listen();
      std::random_device device;
      listings_[own_] = {SocketAddress::local_end(listener_.get()),
                         std::uniform_int_distribution<std::uint64_t>()(device)};
      std::map<int, Listing> offers;
      for (const Channel& channel : setup_.channels) offers[channel.peer] = listings_[own_];
      return offers;
    });
    listings_.insert(answers.begin(), answers.end());
  }

  void dial(std::size_t slot) {
    const Channel& channel = channel_at(slot);
    const SocketAddress& remote = listings_[channel.peer].address;
    const bool leaves_host = !setup_.is_on_this_host(channel.peer);
    const auto call = [&](const Descriptor& socket) {
      if (leaves_host) bind_to_interface(socket.get(), setup_.context.devices.nic.name);
      return ::connect(socket.get(), remote.get(), remote.size()) == 0 || errno == EINPROGRESS;
    };
    const Seed entropy = setup_.flow_entropy(channel.peer, static_cast<int>(slot % flows_));
    Descriptor& socket = sockets_[slot];
    socket = open_on_drawn_port(source_ports, entropy, call);
    if (socket)
      dialling_.push_back(slot);
    else
      try_again_later(slot);
  }

  /// A link may be flapping, or its routes on their way back.
  void try_again_later(std::size_t slot) {
    constexpr Duration pause = std::chrono::milliseconds(200);
    last_cause_ = errno_text();
    if (errno != EHOSTUNREACH && errno != ENETUNREACH && errno != ETIMEDOUT && errno != ECONNRESET)
      fail_to_reach(channel_at(slot).peer, last_cause_);
    sockets_[slot] = Descriptor();
    if (failed_.empty()) next_try_ = now() + pause;
    failed_.push_back(slot);
  }

  void advance() {
    constexpr int poll_timeout_ms = 100;
    if (now() >= next_try_)
      for (const std::size_t slot : std::exchange(failed_, {})) dial(slot);
    std::vector<pollfd> watched{{listener_.get(), POLLIN, 0}};
    for (const std::size_t slot : dialling_) watched.push_back({sockets_[slot].get(), POLLOUT, 0});
    for (const Caller& caller : callers_) watched.push_back({caller.socket.get(), POLLIN, 0});
    ::poll(watched.data(), watched.size(), poll_timeout_ms);
    std::erase_if(dialling_, [&](std::size_t slot) { return greet(slot); });
    accept_callers();
    callers_.remove_if([&](Caller& caller) { return identify(caller); });
  }

  /// True once the call has gone through or failed.
  bool greet(std::size_t slot) {
    const int peer = channel_at(slot).peer;
    const TcpGreeting greeting{listings_[peer].token, own_, static_cast<int>(slot % flows_)};
    if (::send(sockets_[slot].get(), &greeting, sizeof greeting, MSG_NOSIGNAL) > 0) return true;
    if (errno == EAGAIN) return false;
    try_again_later(slot);
    return true;
  }

  void accept_callers() {
    while (true) {
      Descriptor socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (!socket && (errno == EMFILE || errno == ENFILE)) fail_to_open();
      if (!socket) return;
      callers_.push_back({std::move(socket)});
    }
  }

  /// True once the caller has been taken in or turned away.
  bool identify(Caller& caller) {
    const auto rest = std::as_writable_bytes(std::span(&caller.greeting, 1)).subspan(caller.heard);
    const ssize_t got = ::recv(caller.socket.get(), rest.data(), rest.size(), 0);
    if (got <= 0) return got == 0 || errno != EAGAIN;
    caller.heard += got;
    if (caller.heard < sizeof caller.greeting) return false;
    if (caller.greeting.token != listings_[own_].token) return true;
    if (const auto entry = awaited_.extract({caller.greeting.peer, caller.greeting.flow}))
      sockets_[entry.mapped()] = std::move(caller.socket);
    return true;
  }

  [[noreturn]] void fail_to_reach(int peer, const std::string& cause) const {
    throw RunError(
        "no connection between {} ({}) and {} at {}: {}; choose interfaces that reach "
        "each other with --nic, and open TCP ports {} to {}",
        setup_.context.devices.nic.name, setup_.context.devices.nic.address->text(),
        setup_.describe(peer), listings_.at(peer).address.text(), cause, listening_ports.first,
        listening_ports.first + listening_ports.count - 1);
  }

  [[noreturn]] void fail_as_late() const {
    if (!failed_.empty()) fail_to_reach(channel_at(failed_[0]).peer, last_cause_);
    fail_to_reach(dialling_.empty() ? awaited_.begin()->first.first : channel_at(dialling_[0]).peer,
                  "no answer in " + format_seconds(seconds(setup_.timeout)));
  }

  const ConnectionSetup& setup_;
  int flows_;
  int own_;
  Descriptor listener_;
  std::map<int, Listing> listings_;  ///< this rank's, and its peers'
  std::vector<std::size_t> dialling_;
  std::vector<std::size_t> failed_;
  std::string last_cause_;
  Time next_try_;
  std::map<std::pair<int, int>, std::size_t> awaited_;  ///< slots by peer and flow
  std::list<Caller> callers_;
  std::vector<Descriptor> sockets_;
};

}  // namespace

std::vector<FlowRow> flows_on(const ConnectionSetup& setup,
                              const std::vector<Descriptor>& sockets) {
  const int flows = setup.job.transport.flows;
  std::vector<FlowRow> rows;
  for (int slot = 0; slot < std::ssize(sockets); ++slot) {
    const Channel& channel = setup.channels[slot / flows];
    if (!channel.outgoing) continue;
    FlowRow& row = rows.emplace_back(setup.flow_row(channel, slot % flows, flows));
    row.source_port = SocketAddress::local_end(sockets[slot].get()).port();
    row.destination_port = SocketAddress::remote_end(sockets[slot].get()).port();
  }
  return rows;
}

std::size_t require_connected(ssize_t moved, const ConnectionSetup& setup, const Channel& channel) {
  if (moved == 0 || (moved < 0 && errno != EAGAIN))
    throw RunError(
        "the connection with {} broke: {}; check whether that rank has died or its link is down",
        setup.describe(channel.peer), moved == 0 ? "it was closed" : errno_text());
  return std::max<ssize_t>(moved, 0);
}

std::vector<Descriptor> connect_job(const ConnectionSetup& setup) {
  return TcpConnector(setup).connect();
}

}  // namespace crosstalk
