#include "bench/transports/verbs/connect.hpp"

#include <climits>
#include <cstring>
#include <map>

#include "bench/host/rdma_rules.hpp"
#include "bench/time.hpp"
#include "bench/transports/verbs/address_vector.hpp"
#include "bench/transports/verbs/ece.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

/// All that the other end needs to connect to a queue pair and write through it.
struct Endpoint {
  PortAddress port;
  std::uint64_t address;
  std::uint32_t key;
  std::uint32_t number;
  std::uint32_t largest_write;
  ibv_mtu mtu;

  std::optional<ibv_ece> ece;
};

struct Peer {
  const Channel* outgoing = nullptr;
  int receives = 1;
  int first_pair = 0;
};

class VerbsConnector {
 public:
  VerbsConnector(const ConnectionSetup& setup, VerbsDevice& device)
      : setup_(setup),
        options_(setup.job.transport),
        device_(device),
        port_(device.port()),
        gid_(choose_gid(port_, options_.gid_index)),
        pkey_index_(choose_pkey(port_, options_.pkey)) {
    for (const Channel& channel : setup.channels) {
      Peer& peer = peers_[channel.peer];
      // A sender is seldom two iterations ahead. Beyond that the NIC holds it back and retries.
      const auto ahead = std::clamp<std::size_t>(2 * channel.sizes.size(), 16, 1024);
      if (channel.outgoing)
        peer.outgoing = &channel;
      else
        peer.receives = static_cast<int>(ahead);
    }
  }

  /// Of two ranks, the later connects first and answers the other's ECE offer.
  QueuePairs connect() && {
    std::map<int, std::vector<Endpoint>> endpoints;
    std::map<int, std::vector<std::optional<ibv_ece>>> answers;
    // Every peer awaits an answer, even from a rank that has failed.
    for (const auto& entry : peers_) answers[entry.first].resize(pairs_per_peer_);
    std::exception_ptr failure;
    try {
      endpoints = setup_.trade<std::vector<Endpoint>>([&] { return create_pairs(); });
      deadline_ = now() + setup_.timeout / 2;
      for (const auto& [position, peer] : peers_)
        for (int index = 0; index < pairs_per_peer_ && is_earlier(position); ++index) {
          const Endpoint& remote = endpoints.at(position).at(index);
          answers[position][index] = connect_pair(peer, index, remote, remote.ece);
        }
    } catch (const Error&) {
      failure = std::current_exception();
    }
    answers = setup_.exchange(answers);
    if (failure) std::rethrow_exception(failure);
    for (const auto& [position, peer] : peers_)
      for (int index = 0; index < pairs_per_peer_ && !is_earlier(position); ++index)
        connect_pair(peer, index, endpoints.at(position).at(index), answers.at(position).at(index));
    for (const Channel& channel : setup_.channels)
      made_.first_pair.push_back(peers_[channel.peer].first_pair);
    return std::move(made_);
  }

 private:
  [[nodiscard]] bool is_earlier(int position) const { return position < setup_.members.rank(); }

  std::map<int, std::vector<Endpoint>> create_pairs() {
    create_completion_queue();
    std::map<int, std::vector<Endpoint>> endpoints;
    for (auto& [position, peer] : peers_) {
      peer.first_pair = static_cast<int>(made_.pairs.size());
      for (int index = 0; index < pairs_per_peer_; ++index)
        endpoints[position].push_back(endpoint_of(create_pair(position, peer)));
    }
    return endpoints;
  }

  void create_completion_queue() {
    int entries = 1;
    for (const auto& entry : peers_)
      entries += pairs_per_peer_ * (entry.second.receives + Connections::depth);
    const BlockingCall call(CallInto::driver, "ibv_create_cq on " + port_.name());
    made_.wakeups.reset(ibv_create_comp_channel(device_.context()));
    if (made_.wakeups)
      made_.completions.reset(
          ibv_create_cq(device_.context(), entries, nullptr, made_.wakeups.get(), 0));
    if (!made_.completions) fail_to_make(port_, fmt::format("queue {} completions", entries));
  }

  /// A power of two, so that a split message stays aligned. The peer's limit may halve it.
  [[nodiscard]] std::uint32_t largest_write() const {
    return std::bit_floor(std::min<std::uint32_t>(device_.attributes().max_msg_sz, gibibyte));
  }

  /// The CPU copies inline data into the request, which saves the NIC a read of memory.
  [[nodiscard]] std::uint32_t inline_size_for(const Peer& peer) const {
    constexpr std::uint32_t largest = 220;  // with its headers, 256 bytes of mlx5's send queue
    if (peer.outgoing == nullptr || options_.memory == Memory::cuda) return 0;
    const auto fits = [&](Bytes size) { return size > 0 && size / options_.flows <= largest; };
    return std::ranges::any_of(peer.outgoing->sizes, fits) ? largest : 0;
  }

  QueuePair& create_pair(int position, const Peer& peer) {
    const Bytes largest = peer.outgoing != nullptr ? std::ranges::max(peer.outgoing->sizes) : 0;
    const Bytes writes = 2 * largest / options_.flows / largest_write() + 2;
    ibv_qp_init_attr wanted{
        .send_cq = made_.completions.get(),
        .recv_cq = made_.completions.get(),
        .cap = {.max_send_wr = static_cast<std::uint32_t>(Connections::depth * writes),
                .max_recv_wr = static_cast<std::uint32_t>(peer.receives),
                .max_send_sge = 1,
                .max_recv_sge = 1,
                .max_inline_data = inline_size_for(peer)},
        .qp_type = IBV_QPT_RC};
    QueuePair& pair = made_.pairs.emplace_back();
    pair.handle.reset(device_.create_queue_pair(wanted));
    if (!pair.handle) fail_to_make(port_, fmt::format("make queue pair {}", made_.pairs.size()));
    pair.peer = position;
    pair.receives = peer.receives;
    pair.largest_inline = wanted.cap.max_inline_data;
    ibv_qp_attr initial{.qp_state = IBV_QPS_INIT,
                        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
                        .pkey_index = static_cast<std::uint16_t>(pkey_index_),
                        .port_num = static_cast<std::uint8_t>(port_.number)};
    modify(pair, initial, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    post_receives(pair, made_.pairs.size() - 1, pair.receives);
    return pair;
  }

  [[nodiscard]] LocalPort local_port() const {
    const ibv_port_attr& attributes = device_.attributes();
    return {{gid_.bytes, attributes.lid, attributes.lmc, port_.is_ethernet},
            port_.number,
            gid_.index,
            (attributes.flags & IBV_QPF_GRH_REQUIRED) != 0};
  }

  [[nodiscard]] Endpoint endpoint_of(const QueuePair& pair) const {
    const ibv_port_attr& attributes = device_.attributes();
    return {.port = local_port().address,
            .address = reinterpret_cast<std::uintptr_t>(setup_.arena.exposed().data()),
            .key = device_.region_of(setup_.arena).rkey,
            .number = pair.handle->qp_num,
            .largest_write = largest_write(),
            .mtu = options_.mtu
                       ? static_cast<ibv_mtu>(std::countr_zero<unsigned>(*options_.mtu / 128))
                       : attributes.active_mtu,
            .ece = uses_ece_ ? query_ece(pair.handle.get()) : std::nullopt};
  }

  /// Gives the ECE options that the NIC has after taking `offered` into account.
  std::optional<ibv_ece> connect_pair(const Peer& peer, int index, const Endpoint& remote,
                                      const std::optional<ibv_ece>& offered) {
    QueuePair& pair = made_.pairs[peer.first_pair + index];
    const int flow = index % options_.flows;
    const Endpoint own = endpoint_of(pair);
    check_reach(pair.peer, remote.port);
    const FlowEntropy entropy{setup_.entropy, setup_.key_of(pair.peer, flow),
                              setup_.entropy_index_of(pair.peer, flow)};
    ibv_qp_attr receiving{.qp_state = IBV_QPS_RTR,
                          .path_mtu = std::min(own.mtu, remote.mtu),
                          .dest_qp_num = remote.number,
                          .ah_attr = address_vector(local_port(), remote.port, options_, entropy),
                          .max_dest_rd_atomic = 1,
                          .min_rnr_timer = 1};
    pair.remote_address = remote.address;
    pair.remote_key = remote.key;
    pair.mtu = bytes_of(receiving.path_mtu);
    pair.largest_write = std::min(own.largest_write, remote.largest_write);
    if (peer.outgoing != nullptr && index == flow)
      pair.row = describe_flow(*peer.outgoing, flow, receiving);
    const bool has_ece = uses_ece_ && apply_ece(pair.handle.get(), offered);
    modify(pair, receiving,
           IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    constexpr std::uint8_t without_end = 7;
    ibv_qp_attr sending{.qp_state = IBV_QPS_RTS,
                        .max_rd_atomic = 1,
                        .timeout = static_cast<std::uint8_t>(ack_timeout_exponent(setup_.timeout)),
                        .retry_cnt = rdma_retries,
                        .rnr_retry = without_end};
    modify(pair, sending,
           IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
               IBV_QP_MAX_QP_RD_ATOMIC);
    const auto agreed = has_ece ? query_ece(pair.handle.get()) : std::nullopt;
    if (pair.row && agreed) pair.row->ece_options = agreed->options;
    return agreed;
  }

  void check_reach(int peer, const PortAddress& remote) const {
    const Gid other{.bytes = remote.gid};
    if (remote.is_ethernet != port_.is_ethernet)
      throw InputError(
          "{} and {} have different link layers, Ethernet and InfiniBand; name NICs of one fabric "
          "with --nic",
          setup_.describe(setup_.members.rank()), setup_.describe(peer));
    if (port_.is_ethernet && other.is_ipv4() != gid_.is_ipv4())
      throw InputError(
          "{} has the GID {} and {} has {}; give both ports addresses of one IP "
          "version, or choose with --nic DEVICE:PORT:GID",
          setup_.describe(setup_.members.rank()), gid_.text(), setup_.describe(peer), other.text());
  }

  [[nodiscard]] FlowRow describe_flow(const Channel& channel, int flow,
                                      const ibv_qp_attr& settings) const {
    const ibv_ah_attr& path = settings.ah_attr;
    FlowRow row = setup_.flow_row(channel, flow, options_.flows);
    row.through_nic = setup_.context.is_across_cable(row.destination);
    row.mtu = bytes_of(settings.path_mtu);
    if (!port_.is_ethernet) row.path_bits = path.src_path_bits;
    if (!port_.pkeys.empty()) row.pkey = port_.pkeys[pkey_index_];
    if (path.is_global != 0) row.gid_index = gid_.index;
    if (path.grh.flow_label != 0) row.flow_label = path.grh.flow_label;
    if (gid_.is_roce_v2) row.destination_port = roce_udp_port;
    if (gid_.is_roce_v2 && row.flow_label && nic_family(port_.driver).label_sets_source_port)
      row.source_port = ibv_flow_label_to_udp_sport(path.grh.flow_label);
    return row;
  }

  void modify(const QueuePair& pair, ibv_qp_attr& attributes, int mask) const {
    int error = 0;
    bool is_unreachable = false;
    // On RoCE the kernel looks up the route and the next hop's MAC address here, and a link may be
    // flapping.
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
      const BlockingCall call(CallInto::driver, "ibv_modify_qp on " + port_.name());
      error = ibv_modify_qp(pair.handle.get(), &attributes, IBV_QP_STATE | mask);
      if (error == 0) return;
      is_unreachable = error == ETIMEDOUT || error == ENETUNREACH || error == EHOSTUNREACH;
      if (!is_unreachable || now() > deadline_) break;
    }
    throw RunError(
        "no connection between {} and {} from {}: {}{}", setup_.describe(setup_.members.rank()),
        setup_.describe(pair.peer), describe_gid(port_, gid_), errno_text(error),
        is_unreachable ? "; a link is down, or there is no IP route between these ports" : "");
  }

  const ConnectionSetup& setup_;
  const TransportOptions& options_;
  int pairs_per_peer_ = options_.flows * options_.qps;
  Time deadline_;  ///< for a route that is missing
  VerbsDevice& device_;
  const RdmaPort& port_;
  const Gid& gid_;
  int pkey_index_;
  bool uses_ece_ = setup_.context.inventory.settings().number("NCCL_IB_ECE_ENABLE", INT_MAX) != 0;
  std::map<int, Peer> peers_;
  QueuePairs made_;
};

}  // namespace

QueuePairs connect_verbs(const ConnectionSetup& setup, VerbsDevice& device) {
  return VerbsConnector(setup, device).connect();
}

void post_receives(const QueuePair& pair, std::uint64_t index, int count) {
  std::array<ibv_recv_wr, 32> requests;
  while (count > 0) {
    const int batch = std::min<int>(count, requests.size());
    for (int i = 0; i < batch; ++i)
      requests[i] = {.wr_id = index << 32, .next = i + 1 < batch ? &requests[i + 1] : nullptr};
    ibv_recv_wr* refused = nullptr;
    if (const int error = ibv_post_recv(pair.handle.get(), requests.data(), &refused))
      throw RunError("cannot post a receive to a QP: {}; check `dmesg` for NIC errors",
                     errno_text(error));
    count -= batch;
  }
}

}  // namespace crosstalk
