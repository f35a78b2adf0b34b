#include "bench/transports/tcp_connect.hpp"

#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>

#include <list>
#include <map>
#include <random>

#include "bench/mpi/group.hpp"
#include "bench/time.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

/// Below the kernel's own ephemeral ports, and apart from each other, so that a draw is seldom
/// taken and a trial's flows hash alike in all its phases.
struct PortRange {
  int first;
  int count;
};
constexpr PortRange listening_ports{10000, 5000};
constexpr PortRange source_ports{15000, 17768};
constexpr int most_draws = 200;

struct Listing {
  SocketAddress address;
  std::uint64_t token;
};

/// The first bytes of a connection. A caller without the listener's token is dropped.
struct Greeting {
  std::uint64_t token;
  std::int32_t peer;
  std::int32_t flow;
};

template <class Value>
bool set_option(const Descriptor& socket, int level, int name, const Value& value) {
  return ::setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

[[noreturn]] void fail_to_open() {
  throw RunError("cannot open a socket: {}{}", errno_text(),
                 errno == EMFILE ? "; raise `ulimit -n`, or use fewer flows" : "");
}

class Connector {
 public:
  explicit Connector(const TransportSetup& setup)
      : setup_(setup), flows_(setup.job.carriage.flows), own_(setup.members.rank()) {
    sockets_.resize(setup.channels.size() * flows_);
  }

  std::vector<Descriptor> connect() && {
    raise_descriptor_limit();
    listen();
    std::random_device device;
    listings_ =
        setup_.members.allgather(Listing{SocketAddress::local_end(listener_.get()),
                                         std::uniform_int_distribution<std::uint64_t>()(device)});
    for (std::size_t slot = 0; slot < sockets_.size(); ++slot) {
      if (channel_at(slot).outgoing)
        dial(slot);
      else
        awaited_[{channel_at(slot).peer, static_cast<int>(slot % flows_)}] = slot;
    }
    const Time deadline = now() + setup_.timeout;
    while (!dialling_.empty() || !awaited_.empty()) {
      if (now() > deadline) fail_as_late();
      advance();
    }
    return std::move(sockets_);
  }

 private:
  struct Caller {
    Descriptor socket;
    Greeting greeting{};
    std::size_t heard = 0;
  };

  [[nodiscard]] const Channel& channel_at(std::size_t slot) const {
    return setup_.channels[slot / flows_];
  }

  /// Accepted sockets inherit these options, so acknowledgements travel in the job's class too.
  [[nodiscard]] Descriptor open_socket() const {
    const int family = setup_.site.nic.address->family();
    Descriptor socket(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!socket) fail_to_open();
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    // Closing by reset leaves no TIME_WAIT, so the trial's next phase can use the same ports.
    set_option(socket, SOL_SOCKET, SO_LINGER, linger{1, 0});
    if (const auto wanted = setup_.job.carriage.traffic_class) {
      const bool is_set = family == AF_INET
                              ? set_option(socket, IPPROTO_IP, IP_TOS, *wanted)
                              : set_option(socket, IPPROTO_IPV6, IPV6_TCLASS, *wanted);
      if (!is_set) throw RunError("cannot set traffic class {}: {}", *wanted, errno_text());
    }
    return socket;
  }

  /// Draws ports until one can be bound and `use` succeeds with it.
  template <class Use>
  Descriptor open_on_drawn_port(PortRange ports, Seed seed, Use use) const {
    for (int draw = 0; draw < most_draws; ++draw) {
      const int drawn = ports.first + static_cast<int>(seed.with(draw).below(ports.count));
      const bool kernel_chooses = setup_.job.carriage.paths == Paths::native;
      const SocketAddress local = setup_.site.nic.address->with_port(kernel_chooses ? 0 : drawn);
      Descriptor socket = open_socket();
      if (::bind(socket.get(), local.get(), local.size()) == 0 && use(socket)) return socket;
      if (errno != EADDRINUSE && errno != EADDRNOTAVAIL) break;
    }
    return {};
  }

  void listen() {
    listener_ = open_on_drawn_port(
        listening_ports, setup_.entropy.with(setup_.job.ranks[own_]).with("listen"),
        [](const Descriptor& socket) { return ::listen(socket.get(), SOMAXCONN) == 0; });
    if (!listener_)
      throw RunError("cannot listen on {} ({}): {}", setup_.site.nic.name,
                     setup_.site.nic.address->text(), errno_text());
  }

  void dial(std::size_t slot) {
    const Channel& channel = channel_at(slot);
    const SocketAddress& remote = listings_[channel.peer].address;
    const bool leaves_host = !setup_.is_on_this_host(channel.peer);
    const auto call = [&](const Descriptor& socket) {
      // With several NICs in one subnet, the source address alone does not choose the way out.
      if (leaves_host)
        ::setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, setup_.site.nic.name.data(),
                     static_cast<socklen_t>(setup_.site.nic.name.size()));
      return ::connect(socket.get(), remote.get(), remote.size()) == 0 || errno == EINPROGRESS;
    };
    const Seed entropy = setup_.flow_entropy(channel.peer, static_cast<int>(slot % flows_));
    Descriptor& socket = sockets_[slot];
    socket = open_on_drawn_port(source_ports, entropy, call);
    if (!socket) fail_to_reach(channel.peer, errno_text());
    dialling_.push_back(slot);
  }

  void advance() {
    constexpr int patience_ms = 100;
    std::vector<pollfd> watched{{listener_.get(), POLLIN, 0}};
    for (const std::size_t slot : dialling_) watched.push_back({sockets_[slot].get(), POLLOUT, 0});
    for (const Caller& caller : callers_) watched.push_back({caller.socket.get(), POLLIN, 0});
    ::poll(watched.data(), watched.size(), patience_ms);
    std::erase_if(dialling_, [&](std::size_t slot) { return greet(slot); });
    accept_callers();
    callers_.remove_if([&](Caller& caller) { return identify(caller); });
  }

  [[nodiscard]] bool greet(std::size_t slot) const {
    const int peer = channel_at(slot).peer;
    const Greeting greeting{listings_[peer].token, own_, static_cast<int>(slot % flows_)};
    if (::send(sockets_[slot].get(), &greeting, sizeof greeting, MSG_NOSIGNAL) > 0) return true;
    if (errno != EAGAIN) fail_to_reach(peer, errno_text());
    return false;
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
        setup_.site.nic.name, setup_.site.nic.address->text(), setup_.describe(peer),
        listings_[peer].address.text(), cause, listening_ports.first,
        listening_ports.first + listening_ports.count - 1);
  }

  [[noreturn]] void fail_as_late() const {
    fail_to_reach(dialling_.empty() ? awaited_.begin()->first.first : channel_at(dialling_[0]).peer,
                  "no answer in " + format_seconds(seconds(setup_.timeout)));
  }

  const TransportSetup& setup_;
  int flows_;
  int own_;
  Descriptor listener_;
  std::vector<Listing> listings_;
  std::vector<std::size_t> dialling_;
  std::map<std::pair<int, int>, std::size_t> awaited_;  ///< slots by peer and flow
  std::list<Caller> callers_;
  std::vector<Descriptor> sockets_;
};

}  // namespace

std::vector<Descriptor> connect_job(const TransportSetup& setup) {
  return Connector(setup).connect();
}

}  // namespace crosstalk
