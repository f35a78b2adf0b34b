#include "bench/transports/tcp_transport.hpp"

#include <sys/epoll.h>

#include <array>

#include "bench/transports/tcp_connect.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

/// A message that is under way.
struct Pending {
  StepId step = 0;
  int pieces_left = 0;
};

/// The part of a message that one connection still has to move.
struct Piece {
  std::span<std::byte> rest;
  Pending* message = nullptr;
};

struct Connection {
  Descriptor socket;
  const Channel* channel = nullptr;
  std::array<Piece, Transport::depth> queue;
  std::size_t queued = 0;
  std::size_t finished = 0;
  bool is_ready = true;  ///< until a call falls short, and again when epoll says so
  bool has_hung_up = false;

  [[nodiscard]] bool has_work() const { return finished != queued; }
  [[nodiscard]] bool can_move() const { return is_ready && has_work(); }
};

class TcpTransport final : public Transport {
 public:
  explicit TcpTransport(const TransportSetup& setup)
      : setup_(setup),
        flows_(setup.job.carriage.flows),
        epoll_(::epoll_create1(EPOLL_CLOEXEC)),
        posted_(setup.channels.size()),
        pending_(setup.channels.size() * depth) {
    for (Descriptor& socket : connect_job(setup))
      connections_.push_back({std::move(socket), &setup.channels[connections_.size() / flows_]});
    for (Connection& connection : connections_) {
      epoll_event event{(connection.channel->outgoing ? EPOLLOUT : EPOLLIN) | EPOLLRDHUP | EPOLLET,
                        {.ptr = &connection}};
      if (::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, connection.socket.get(), &event) != 0)
        throw RunError("cannot watch a socket: {}", errno_text());
    }
    movable_.reserve(connections_.size());
    ended_.reserve(pending_.size());
  }

  void post(const Post& message) override {
    const bool is_signal = message.range.size == 0;
    const int pieces = static_cast<int>(std::clamp<Bytes>(message.range.size, 1, flows_));
    const std::size_t channel = message.channel;
    Pending& pending = pending_[channel * depth + posted_[channel]++ % depth];
    pending = {message.step, pieces};
    for (int flow = 0; flow < pieces; ++flow) {
      const Range part = message.range.part(flow, flows_);
      Connection& connection = connections_[channel * flows_ + flow];
      if (!connection.has_work() && connection.is_ready) movable_.push_back(&connection);
      connection.queue[connection.queued++ % depth] = {
          is_signal ? std::span(&signal_, 1) : setup_.buffer.subspan(part.offset, part.size),
          &pending};
    }
  }

  std::span<const StepId> progress(Duration patience) override {
    ended_.clear();
    move_once_each();
    if (ended_.empty()) {
      find_ready(movable_.empty() ? patience : Duration::zero());
      move_once_each();
    }
    return ended_;
  }

  [[nodiscard]] std::vector<Flow> flows() const override {
    std::vector<Flow> flows;
    for (int slot = 0; slot < std::ssize(connections_); ++slot) {
      const Channel& channel = *connections_[slot].channel;
      const int socket = connections_[slot].socket.get();
      if (channel.outgoing)
        flows.push_back({channel.peer, channel.bytes_on(slot % flows_, flows_),
                         SocketAddress::local_end(socket).port(),
                         SocketAddress::remote_end(socket).port()});
    }
    return flows;
  }

 private:
  void find_ready(Duration patience) {
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(patience).count();
    const int count = ::epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()),
                                   static_cast<int>(milliseconds));
    for (int i = 0; i < count; ++i) {
      auto& connection = *static_cast<Connection*>(events_[i].data.ptr);
      if (!connection.is_ready && connection.has_work()) movable_.push_back(&connection);
      connection.is_ready = true;
      connection.has_hung_up |= (events_[i].events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
    }
  }

  /// One call for each connection, so that none can keep the others waiting.
  void move_once_each() {
    for (Connection* connection : movable_) move(*connection);
    std::erase_if(movable_, [](const Connection* connection) { return !connection->can_move(); });
  }

  void move(Connection& connection) {
    // Linux moves at most 2 GiB in a call, which must not pass for a full or empty socket.
    Piece& piece = connection.queue[connection.finished % depth];
    const std::size_t asked = std::min<Bytes>(piece.rest.size(), gibibyte);
    const int socket = connection.socket.get();
    const ssize_t moved = connection.channel->outgoing
                              ? ::send(socket, piece.rest.data(), asked, MSG_NOSIGNAL)
                              : ::recv(socket, piece.rest.data(), asked, 0);
    if (moved == 0 || (moved < 0 && errno != EAGAIN))
      throw RunError("the connection with {} broke: {}; see whether that rank or its link is down",
                     setup_.describe(connection.channel->peer),
                     moved == 0 ? "it was closed" : errno_text());
    connection.is_ready = std::cmp_equal(moved, asked) || connection.has_hung_up;
    piece.rest = piece.rest.subspan(std::max<ssize_t>(moved, 0));
    if (!piece.rest.empty()) return;
    ++connection.finished;
    if (--piece.message->pieces_left == 0) ended_.push_back(piece.message->step);
  }

  const TransportSetup& setup_;
  int flows_;
  Descriptor epoll_;
  std::vector<Connection> connections_;
  std::vector<std::size_t> posted_;  ///< messages so far, for each channel
  std::vector<Pending> pending_;
  std::vector<Connection*> movable_;
  std::vector<StepId> ended_;
  std::array<epoll_event, 256> events_{};
  std::byte signal_{};
};

}  // namespace

void check_tcp_nic(const Nic& nic) {
  if (!nic.address)
    throw InputError("{} has no IP address, which tcp needs; choose an interface with --nic",
                     nic.name.empty() ? "this host" : nic.name);
}

std::unique_ptr<Transport> open_tcp_transport(const TransportSetup& setup) {
  return std::make_unique<TcpTransport>(setup);
}

}  // namespace crosstalk
