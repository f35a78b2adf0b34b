#include "bench/transports/tcp/tcp_spray.hpp"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "bench/time.hpp"
#include "bench/transports/chunks.hpp"
#include "bench/transports/tcp/tcp_connect.hpp"

namespace crosstalk {
namespace {

struct SprayConnection {
  enum class Stage { idle, header, unposted, data };

  Stage stage = Stage::idle;
  Chunks::Chunk chunk;
  std::span<std::byte> rest;  ///< of the header or the data
};

class TcpSpray final : public Connections {
 public:
  explicit TcpSpray(const ConnectionSetup& setup)
      : setup_(setup),
        flows_(setup.job.transport.flows),
        buffer_(setup.arena.exposed()),
        chunks_(setup.channels, flows_),
        sockets_(connect_job(setup)),
        connections_(sockets_.size()),
        watched_(sockets_.size() + 1, {-1}) {
    // A socket that took every chunk at once would leave nothing to give to a faster one.
    constexpr int most_unsent = Chunks::smallest;
    for (const Descriptor& socket : sockets_)
      socket_option(socket.get(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, most_unsent);
    watched_.back() = {setup.doorbell, POLLIN};
  }

  void post(const Post& message) override { chunks_.post(message); }

  std::span<const StepId> progress(Duration poll_timeout) override {
    for (int slot = 0; slot < std::ssize(sockets_); ++slot) watch(slot);
    ::poll(watched_.data(), watched_.size(),
           chunks_.any_ended() ? 0 : whole_milliseconds(poll_timeout));
    for (int channel = 0; channel < std::ssize(setup_.channels); ++channel) {
      if (setup_.channels[channel].outgoing) deal(channel);
      for (int slot = channel * flows_; slot < (channel + 1) * flows_; ++slot)
        if (watched_[slot].revents != 0) move(slot);
    }
    return chunks_.take_ended();
  }

  [[nodiscard]] std::vector<FlowRow> flows() const override { return flows_on(setup_, sockets_); }

 private:
  using Stage = SprayConnection::Stage;

  void watch(int slot) {
    const int channel = slot / flows_;
    const bool sends = setup_.channels[channel].outgoing;
    SprayConnection& connection = connections_[slot];
    if (connection.stage == Stage::idle && !sends) begin_header(connection);
    if (connection.stage == Stage::unposted) begin_data(slot);
    const bool has_work = connection.stage == Stage::idle ? sends && chunks_.has_unsent(channel)
                                                          : connection.stage != Stage::unposted;
    watched_[slot] = {has_work ? sockets_[slot].get() : -1,
                      static_cast<short>(sends ? POLLOUT : POLLIN)};
  }

  static void begin_header(SprayConnection& connection) {
    connection.stage = Stage::header;
    connection.rest = std::as_writable_bytes(std::span(&connection.chunk, 1));
  }

  void begin_data(int slot) {
    SprayConnection& connection = connections_[slot];
    connection.stage = Stage::unposted;
    if (!chunks_.is_posted(slot / flows_, connection.chunk.message)) return;
    const Range range = chunks_.range_of(slot / flows_, connection.chunk);
    connection.stage = Stage::data;
    connection.rest = buffer_.subspan(range.offset, range.size);
    end_if_done(slot);
  }

  void end_if_done(int slot) {
    SprayConnection& connection = connections_[slot];
    if (!connection.rest.empty()) return;
    if (connection.stage == Stage::header) return begin_data(slot);
    connection.stage = Stage::idle;
    chunks_.end_chunk(slot / flows_, connection.chunk.message);
  }

  /// One chunk at a time, since each changes which connection has the least.
  void deal(int channel) {
    if (!chunks_.has_unsent(channel)) return;
    std::pair<int, int> least{INT32_MAX, -1};
    for (int slot = channel * flows_; slot < (channel + 1) * flows_; ++slot) {
      if (connections_[slot].stage != Stage::idle || watched_[slot].revents == 0) continue;
      int outstanding = 0;
      ::ioctl(sockets_[slot].get(), SIOCOUTQ, &outstanding);
      least = std::min(least, {outstanding, slot});
    }
    if (least.second < 0) return;
    connections_[least.second].chunk = chunks_.take_unsent(channel);
    begin_header(connections_[least.second]);
  }

  void move(int slot) {
    SprayConnection& connection = connections_[slot];
    const Channel& channel = setup_.channels[slot / flows_];
    while (connection.stage == Stage::header || connection.stage == Stage::data) {
      const std::span<std::byte> rest = connection.rest;
      const bool data_follows = channel.outgoing && connection.stage == Stage::header &&
                                chunks_.range_of(slot / flows_, connection.chunk).size > 0;
      const ssize_t moved = channel.outgoing
                                ? ::send(sockets_[slot].get(), rest.data(), rest.size(),
                                         MSG_NOSIGNAL | (data_follows ? MSG_MORE : 0))
                                : ::recv(sockets_[slot].get(), rest.data(), rest.size(), 0);
      connection.rest = rest.subspan(require_connected(moved, setup_, channel));
      if (!connection.rest.empty()) return;
      end_if_done(slot);
    }
  }

  const ConnectionSetup& setup_;
  int flows_;
  std::span<std::byte> buffer_;
  Chunks chunks_;
  std::vector<Descriptor> sockets_;
  std::vector<SprayConnection> connections_;
  std::vector<pollfd> watched_;
};

}  // namespace

std::unique_ptr<Connections> spray_over_tcp(const ConnectionSetup& setup) {
  return std::make_unique<TcpSpray>(setup);
}

}  // namespace crosstalk
