#include <poll.h>

#include "bench/fifo.hpp"
#include "bench/host/rdma_rules.hpp"
#include "bench/time.hpp"
#include "bench/transports/chunks.hpp"
#include "bench/transports/pieces.hpp"
#include "bench/transports/transport.hpp"
#include "bench/transports/verbs/completion_error.hpp"
#include "bench/transports/verbs/connect.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

struct Write {
  Range range;
  Bytes lands_at = 0;
  Pieces::Whole* message = nullptr;
  std::uint32_t number = 0;  ///< of a sprayed chunk's message
};

/// The traffic of one queue pair.
struct Lane {
  Fifo<Write> writes{Connections::depth};
  std::size_t posted = 0;  ///< of all writes so far, those that the NIC has been given
  Fifo<Pieces::Whole*> awaited{Connections::depth};
  std::size_t arrived = 0;  ///< may run ahead of the receives: a write needs none to land
  int spent_receives = 0;
  // For spraying:
  int out_channel = 0;
  int in_channel = 0;
  Bytes outstanding = 0;
};

class RcConnections final : public Connections {
 public:
  RcConnections(const ConnectionSetup& setup, VerbsDevice& device)
      : setup_(setup),
        events_(device.events()),
        lanes_per_channel_(setup.job.transport.flows * setup.job.transport.qps),
        queue_pairs_(connect_verbs(setup, device)),
        address_(reinterpret_cast<std::uintptr_t>(setup.arena.exposed().data())),
        key_(device.region_of(setup.arena).lkey),
        pieces_(setup.channels.size(), setup.job.transport.flows, setup.job.transport.qps),
        lanes_(queue_pairs_.pairs.size()) {
    unposted_.reserve(lanes_.size());
    if (setup.job.transport.paths != Paths::spray) return;
    chunks_.emplace(setup.channels, lanes_per_channel_);
    for (int channel = 0; channel < std::ssize(setup.channels); ++channel)
      for (Lane& lane : lanes_of(channel))
        (setup.channels[channel].outgoing ? lane.out_channel : lane.in_channel) = channel;
  }

  RcConnections(const RcConnections&) = delete;
  RcConnections& operator=(const RcConnections&) = delete;

  ~RcConnections() override {
    events_.forget(queue_pairs_.completions.get());
    for (const QueuePair& pair : queue_pairs_.pairs) events_.forget(pair.handle.get());
  }

  void post(const Post& message) override {
    if (chunks_) return chunks_->post(message);
    const bool is_outgoing = setup_.channels[message.channel].outgoing;
    pieces_.cut(message, [&](int connection, Range part, Pieces::Whole& whole) {
      const int index = queue_pairs_.first_pair[message.channel] + connection;
      Lane& lane = lanes_[index];
      if (is_outgoing) {
        queue_write(lane, {part, message.lands_at + part.offset - message.range.offset, &whole});
      } else {
        lane.awaited.push(&whole);
        match_arrivals(lane);
      }
    });
  }

  std::span<const StepId> progress(Duration poll_timeout) override {
    for (int channel = 0; chunks_ && channel < std::ssize(setup_.channels); ++channel)
      if (setup_.channels[channel].outgoing) deal_chunks(channel);
    for (const int index : unposted_) post_writes(index);
    unposted_.clear();
    if (poll() == 0 && !(chunks_ ? chunks_->any_ended() : pieces_.any_ended())) idle(poll_timeout);
    return chunks_ ? chunks_->take_ended() : pieces_.take_ended();
  }

  [[nodiscard]] std::vector<FlowRow> flows() const override {
    std::vector<FlowRow> rows;
    for (const QueuePair& pair : queue_pairs_.pairs)
      if (pair.row) rows.push_back(*pair.row);
    return rows;
  }

 private:
  std::span<Lane> lanes_of(int channel) {
    return std::span(lanes_).subspan(queue_pairs_.first_pair[channel], lanes_per_channel_);
  }

  void queue_write(Lane& lane, const Write& write) {
    if (lane.posted == lane.writes.pushed())
      unposted_.push_back(static_cast<int>(&lane - lanes_.data()));
    lane.writes.push(write);
  }

  /// Few at a time on each lane, so that chunks are left for the one that turns out faster.
  void deal_chunks(int channel) {
    constexpr std::size_t most_on_a_lane = 4;
    const auto burden = [](const Lane& lane) {
      return std::pair(lane.writes.pushed() - lane.writes.popped() >= most_on_a_lane,
                       lane.outstanding);
    };
    while (chunks_->has_unsent(channel)) {
      Lane& lane = *std::ranges::min_element(lanes_of(channel), {}, burden);
      if (burden(lane).first) return;
      const Chunks::Chunk chunk = chunks_->take_unsent(channel);
      const Post& message = chunks_->post_of(channel, chunk.message);
      const Range part = chunks_->range_of(channel, chunk);
      lane.outstanding += part.size;
      queue_write(lane, {part, message.lands_at + part.offset - message.range.offset, nullptr,
                         chunk.message});
    }
  }

  void end_write(Lane& lane) {
    const Write write = lane.writes.pop();
    if (!chunks_) return pieces_.end_piece(*write.message);
    lane.outstanding -= write.range.size;
    chunks_->end_chunk(lane.out_channel, write.number);
  }

  /// One call to the NIC for all that the lane has gathered.
  void post_writes(int index) {
    constexpr std::size_t writes_per_signal = 4;
    Lane& lane = lanes_[index];
    const QueuePair& pair = queue_pairs_.pairs[index];
    while (lane.posted < lane.writes.pushed()) {
      Write write = lane.writes.at(lane.posted++);
      const auto id = static_cast<std::uint64_t>(index) << 32 | (lane.posted & UINT32_MAX);
      // One packet cannot be spread over paths, so it carries its own notice.
      if (write.range.size > pair.mtu)
        while (write.range.size > 0) add_request(pair, id, IBV_WR_RDMA_WRITE, write);
      ibv_send_wr& notice = add_request(pair, id, IBV_WR_RDMA_WRITE_WITH_IMM, write);
      notice.imm_data = write.number;
      if (lane.posted == lane.writes.pushed() || lane.posted % writes_per_signal == 0)
        notice.send_flags |= IBV_SEND_SIGNALED;
    }
    ring(pair);
  }

  /// Takes as much off the front of `write` as one request can hold.
  ibv_send_wr& add_request(const QueuePair& pair, std::uint64_t id, ibv_wr_opcode opcode,
                           Write& write) {
    if (batched_ == requests_.size()) ring(pair);
    const Bytes size = std::min(write.range.size, pair.largest_write);
    ibv_sge& source = sources_[batched_];
    source = {address_ + write.range.offset, static_cast<std::uint32_t>(size), key_};
    ibv_send_wr& request = requests_[batched_];
    // Field by field, since clearing the whole request costs more than all the rest.
    request.wr_id = id;
    request.next = nullptr;
    request.sg_list = &source;
    request.num_sge = size > 0 ? 1 : 0;
    request.opcode = opcode;
    request.send_flags = size > 0 && size <= pair.largest_inline ? unsigned{IBV_SEND_INLINE} : 0;
    // Some NICs check even an empty write's address, and the end of the buffer is outside it.
    request.wr.rdma = {pair.remote_address + (size > 0 ? write.lands_at : 0), pair.remote_key};
    if (batched_++ > 0) requests_[batched_ - 2].next = &request;
    write.range = {write.range.offset + size, write.range.size - size};
    write.lands_at += size;
    return request;
  }

  void ring(const QueuePair& pair) {
    ibv_send_wr* refused = nullptr;
    if (const int error = ibv_post_send(pair.handle.get(), requests_.data(), &refused)) {
      poll();  // a failed completion, if there is one, says more
      throw RunError("cannot send to {}: {}", setup_.describe(pair.peer), errno_text(error));
    }
    batched_ = 0;
  }

  int poll() {
    const int count = ibv_poll_cq(queue_pairs_.completions.get(),
                                  static_cast<int>(completions_.size()), completions_.data());
    if (count < 0) throw RunError("{} cannot be polled", setup_.context.devices.nic.label());
    for (int i = 0; i < count; ++i) complete(completions_[i]);
    return count;
  }

  void complete(const ibv_wc& completion) {
    const std::uint64_t index = completion.wr_id >> 32;
    const QueuePair& pair = queue_pairs_.pairs[index];
    Lane& lane = lanes_[index];
    if (completion.status != IBV_WC_SUCCESS) fail(completion, pair, lane.writes.popped() > 0);
    if ((completion.opcode & IBV_WC_RECV) == 0) {
      // It also stands for the unsignalled writes before it.
      while (((lane.writes.popped() ^ completion.wr_id) & UINT32_MAX) != 0) end_write(lane);
      return;
    }
    if (chunks_) chunks_->end_chunk(lane.in_channel, completion.imm_data);
    ++lane.arrived;
    match_arrivals(lane);
    if (++lane.spent_receives >= pair.receives / 4)
      post_receives(pair, index, std::exchange(lane.spent_receives, 0));
  }

  [[noreturn]] void fail(const ibv_wc& completion, const QueuePair& pair, bool has_carried_data) {
    const auto event = events_.find_cause(pair.handle.get());
    throw RunError("{}{}",
                   explain_completion(completion, setup_.describe(setup_.members.rank()),
                                      setup_.describe(pair.peer), has_carried_data),
                   event ? fmt::format(". The NIC reported '{}'", *event) : "");
  }

  /// A dead device or an overrun queue completes nothing, and only an event tells of it.
  void check_events() {
    if (const auto event = events_.find_fatal(queue_pairs_.completions.get()))
      throw RunError(
          "the NIC of {} has stopped, and reported '{}'; the kernel log (dmesg) may say why",
          setup_.describe(setup_.members.rank()), *event);
  }

  void idle(Duration poll_timeout) {
    constexpr unsigned polls_between_checks = 1U << 18;
    if (poll_timeout > Duration::zero()) return sleep(poll_timeout);
    if (++idle_polls_ % polls_between_checks == 0) check_events();
  }

  void match_arrivals(Lane& lane) {
    while (!lane.awaited.empty() && lane.awaited.popped() < lane.arrived)
      pieces_.end_piece(*lane.awaited.pop());
  }

  void sleep(Duration poll_timeout) {
    if (!std::exchange(is_armed_, true)) {
      ibv_req_notify_cq(queue_pairs_.completions.get(), 0);
      if (poll() > 0) return;  // it came before the request, and will raise no event
    }
    std::array<pollfd, 3> watched{{{queue_pairs_.wakeups->fd, POLLIN},
                                   {setup_.doorbell, POLLIN},
                                   {events_.descriptor(), POLLIN}}};
    ::poll(watched.data(), watched.size(), whole_milliseconds(poll_timeout));
    ibv_cq* queue = nullptr;
    void* cq_context = nullptr;
    if (watched[0].revents != 0 &&
        ibv_get_cq_event(queue_pairs_.wakeups.get(), &queue, &cq_context) == 0) {
      ibv_ack_cq_events(queue, 1);
      is_armed_ = false;
    }
    poll();
    if (watched[2].revents != 0) check_events();
  }

  const ConnectionSetup& setup_;
  AsyncEvents& events_;
  int lanes_per_channel_;
  QueuePairs queue_pairs_;
  std::uint64_t address_;
  std::uint32_t key_;
  Pieces pieces_;
  std::optional<Chunks> chunks_;  ///< in their place, for `spray`
  std::vector<Lane> lanes_;
  std::vector<int> unposted_;  ///< lanes with writes that the NIC has not been given
  std::array<ibv_send_wr, 2 * std::size_t{depth}> requests_{};
  std::array<ibv_sge, 2 * std::size_t{depth}> sources_{};
  std::size_t batched_ = 0;
  std::array<ibv_wc, 64> completions_{};
  bool is_armed_ = false;
  unsigned idle_polls_ = 0;
};

class VerbsTransport final : public Transport {
 public:
  VerbsTransport(const RdmaPort& port, const Gpu& gpu) : device_(port), gpu_(gpu) {}

  void prepare(const Job& job, Arena& arena) override {
    choose_gid(device_.port(), job.transport.gid_index);
    choose_pkey(device_.port(), job.transport.pkey);
    const int largest = bytes_of(device_.attributes().active_mtu);
    if (job.transport.mtu > largest)
      throw InputError("mtu = {} is above the {} of {}; lower it, or raise the port's MTU",
                       *job.transport.mtu, largest, device_.port().name());
    device_.register_arena(arena, job.transport.memory == Memory::cuda ? &gpu_ : nullptr);
  }

  void check_limits(const ConnectionSetup& setup) const override {
    const std::int64_t needed = setup.peers() * setup.job.transport.flows * setup.job.transport.qps;
    if (needed > device_.most_queue_pairs())
      throw InputError(
          "job {} needs {} QPs on {}, which has at most {}; use fewer flows, qps or ranks",
          setup.job.name, needed, setup.describe(setup.members.rank()), device_.most_queue_pairs());
  }

  std::unique_ptr<Connections> open(const ConnectionSetup& setup) override {
    return std::make_unique<RcConnections>(setup, device_);
  }

  std::vector<NicEvent> take_events() override { return device_.events().take(); }

 private:
  VerbsDevice device_;
  const Gpu& gpu_;
};

}  // namespace

/// RDMA writes over RC queue pairs. Each piece of a message is followed by an empty write with an
/// immediate value, which tells the receiver, so the data itself may arrive in any order.
std::unique_ptr<Transport> make_verbs_transport(const RankContext& context) {
  const RdmaPort& port =
      require_rdma_port("verbs", context.devices.nic.rdma, context.inventory.rdma_ports());
  if (!port.has_rc)
    throw InputError("{} has no InfiniBand-style RC connections; use --set transport=mpi",
                     port.name());
  return std::make_unique<VerbsTransport>(port, context.devices.gpu);
}

}  // namespace crosstalk
