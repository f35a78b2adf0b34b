#include <netinet/tcp.h>
#include <sys/epoll.h>

#include <array>

#include "bench/fifo.hpp"
#include "bench/time.hpp"
#include "bench/transports/pieces.hpp"
#include "bench/transports/tcp/tcp_connect.hpp"
#include "bench/transports/tcp/tcp_spray.hpp"
#include "bench/transports/transport.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

/// The part of a message that one connection still has to move.
struct Piece {
  std::span<std::byte> rest;
  Pieces::Whole* message = nullptr;
};

struct Connection {
  int socket = -1;
  const Channel* channel = nullptr;
  Fifo<Piece> queue{Connections::depth};
  bool is_ready = true;  ///< until a call falls short, and again when epoll says so
  bool has_hung_up = false;

  [[nodiscard]] bool has_work() const { return !queue.empty(); }
  [[nodiscard]] bool can_move() const { return is_ready && has_work(); }
};

class TcpConnections final : public Connections {
 public:
  explicit TcpConnections(const ConnectionSetup& setup)
      : setup_(setup),
        flows_(setup.job.transport.flows),
        epoll_(::epoll_create1(EPOLL_CLOEXEC)),
        buffer_(setup.arena.exposed()),
        pieces_(setup.channels.size(), flows_),
        sockets_(connect_job(setup)) {
    for (const Descriptor& socket : sockets_)
      connections_.push_back({socket.get(), &setup.channels[connections_.size() / flows_]});
    for (Connection& connection : connections_)
      watch(connection.socket,
            {(connection.channel->outgoing ? EPOLLOUT : EPOLLIN) | EPOLLRDHUP | EPOLLET,
             {.ptr = &connection}});
    if (setup.doorbell >= 0) watch(setup.doorbell, {EPOLLIN, {.ptr = nullptr}});
    movable_.reserve(connections_.size());
  }

  void post(const Post& message) override {
    pieces_.cut(message, [&](int flow, Range part, Pieces::Whole& whole) {
      Connection& connection = connections_[message.channel * flows_ + flow];
      if (!connection.has_work() && connection.is_ready) movable_.push_back(&connection);
      connection.queue.push(
          {part.size == 0 ? std::span(&signal_, 1) : buffer_.subspan(part.offset, part.size),
           &whole});
    });
  }

  std::span<const StepId> progress(Duration poll_timeout) override {
    move_once_each();
    if (!pieces_.any_ended()) {
      find_ready(movable_.empty() ? poll_timeout : Duration::zero());
      move_once_each();
    }
    return pieces_.take_ended();
  }

  [[nodiscard]] std::vector<FlowRow> flows() const override { return flows_on(setup_, sockets_); }

  [[nodiscard]] std::optional<std::int64_t> retransmits() const override {
    // TCP probes with a segment that is only late, as behind a queue that has just filled.
    constexpr std::int64_t tail_probes = 2;
    std::int64_t count = 0;
    for (const Descriptor& socket : sockets_) {
      tcp_info info{};
      socklen_t size = sizeof info;
      if (::getsockopt(socket.get(), IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return std::nullopt;
      count += std::max<std::int64_t>(info.tcpi_total_retrans - tail_probes, 0);
    }
    return count;
  }

 private:
  void watch(int descriptor, epoll_event event) const {
    if (::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event) != 0)
      throw RunError("cannot watch a socket: {}; check `ulimit -n` and fs.epoll.max_user_watches",
                     errno_text());
  }

  void find_ready(Duration poll_timeout) {
    const int count = ::epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()),
                                   whole_milliseconds(poll_timeout));
    for (int i = 0; i < count; ++i) {
      if (events_[i].data.ptr == nullptr) continue;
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
    Piece& piece = connection.queue.front();
    const std::size_t asked = std::min<Bytes>(piece.rest.size(), gibibyte);
    const int socket = connection.socket;
    const ssize_t moved = connection.channel->outgoing
                              ? ::send(socket, piece.rest.data(), asked, MSG_NOSIGNAL)
                              : ::recv(socket, piece.rest.data(), asked, 0);
    piece.rest = piece.rest.subspan(require_connected(moved, setup_, *connection.channel));
    connection.is_ready = std::cmp_equal(moved, asked) || connection.has_hung_up;

    if (!piece.rest.empty()) return;
    pieces_.end_piece(*connection.queue.pop().message);
  }

  const ConnectionSetup& setup_;
  int flows_;
  Descriptor epoll_;
  std::span<std::byte> buffer_;
  Pieces pieces_;
  std::vector<Descriptor> sockets_;
  std::vector<Connection> connections_;
  std::vector<Connection*> movable_;
  std::array<epoll_event, 256> events_{};
  std::byte signal_{};
};

class TcpTransport final : public Transport {
 public:
  explicit TcpTransport(const Nic& nic) {
    if (!nic.address)
      throw InputError("{} has no IP address, which tcp needs; choose an interface with --nic",
                       nic.name.empty() ? "this host" : nic.name);
  }

  void prepare(const Job& job, Arena& /*arena*/) override {
    if (job.transport.memory == Memory::cuda)
      throw InputError(R"(tcp cannot send from GPU memory; use memory = "cuda-staged" to copy it )"
                       "through the host");
  }

  void check_limits(const ConnectionSetup& setup) const override {
    const auto needed = setup.channels.size() * setup.job.transport.flows;
    if (const auto left = descriptors_left(); needed >= left)
      throw InputError(
          "job {} needs {} sockets on {}, which may open only {} more files; raise `ulimit -Hn`, "
          "or use fewer flows or ranks",
          setup.job.name, needed + 1, setup.describe(setup.members.rank()), left);
  }

  std::unique_ptr<Connections> open(const ConnectionSetup& setup) override {
    if (setup.job.transport.paths == Paths::spray) return spray_over_tcp(setup);
    return std::make_unique<TcpConnections>(setup);
  }
};

}  // namespace

/// Plain sockets. Both ends know every message's size, so the stream carries no headers; a signal
/// is one byte. With several flows, each message is cut evenly over them.
std::unique_ptr<Transport> make_tcp_transport(const RankContext& context) {
  return std::make_unique<TcpTransport>(context.devices.nic);
}

}  // namespace crosstalk
