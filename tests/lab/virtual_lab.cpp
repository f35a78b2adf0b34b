#include "lab/virtual_lab.hpp"

#include <netinet/ip.h>

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "topology/formats/fabric_source.hpp"

namespace crosstalk::roce {
namespace {

std::uint64_t address_of(const void* object) { return reinterpret_cast<std::uintptr_t>(object); }

}  // namespace

VirtualLab::End::End(VirtualLab& lab, int nic, Bytes memory_size)
    : memory(memory_size), lab_(lab), nic_(nic) {
  key_ = call(RegisterMemory{1, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE,
                             address_of(memory.data()), 0, memory_size})
             .handle;
  const std::uint32_t cq = call(CreateCq{address_of(ring_.data()), address_of(&consumed_),
                                         static_cast<std::uint32_t>(ring_.size()), -1})
                               .handle;
  qp_ = call(CreateQp{1, cq, cq}).handle;
}

Reply VirtualLab::End::call(const NicCommand& command) {
  const Reply reply = lab_.ports_[nic_].nic.execute(context_, command, lab_.now_).value_or(Reply{});
  if (reply.error != 0) throw RunError("the NIC refused a command: {}", errno_text(reply.error));
  return reply;
}

void VirtualLab::End::post_write(Bytes size, std::optional<std::uint32_t> immediate) {
  call(PostSend{.qp = qp_,
                .opcode = immediate ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE,
                .is_signalled = true,
                .immediate = immediate.value_or(0),
                .remote_key = peer->key_,
                .from = {{{{0, static_cast<std::uint32_t>(size), key_}}}}});
}

void VirtualLab::End::post_receive() { call(PostReceive{qp_}); }

const std::vector<ibv_wc>& VirtualLab::End::completions() {
  const auto capacity = static_cast<std::uint32_t>(ring_.size());
  for (; ring_.at(consumed_ % capacity).lap == lap_of(consumed_, capacity); ++consumed_)
    completions_.push_back(ring_.at(consumed_ % capacity).completion);
  return completions_;
}

bool VirtualLab::End::read(std::uint64_t address, std::span<std::uint8_t> into) {
  std::memcpy(into.data(), reinterpret_cast<const void*>(address), into.size());
  return true;
}

bool VirtualLab::End::write(std::uint64_t address, std::span<const std::uint8_t> from) {
  std::memcpy(reinterpret_cast<void*>(address), from.data(), from.size());
  return true;
}

VirtualLab::Port::Port(VirtualLab& owner, int index, const NicSettings& settings)
    : lab(owner),
      number(index),
      uplink(direction_from(lab.built_.fabric, lab.routes_.adjacency().all(index)[0].link, index)),
      rate(settings.rate),
      nic(settings, {.address = static_cast<std::uint32_t>(index)}, *this) {}

void VirtualLab::Port::send(const Datagram& datagram) {
  if (!lab.tap(number, datagram)) return;
  const Seed flow = Seed(datagram.source_port).with(number).with(datagram.peer);
  Packet packet{std::vector<std::uint8_t>(datagram.frame_size()), flow.bits(),
                class_of(datagram.tos)};
  std::memcpy(packet.bytes.data(), &++lab.sent_, sizeof lab.sent_);
  lab.journeys_[lab.sent_] = {datagram, number,
                              lab.routes_.path(number, static_cast<int>(datagram.peer), flow)};
  lab.arriving_.emplace_back(uplink, std::move(packet));
}

bool VirtualLab::Port::is_paused(std::uint8_t tos) const {
  return lab.counts_[uplink.index()].is_backed_up(class_of(tos), rate);
}

VirtualLab::VirtualLab(const std::string& fabric, const LabOptions& options)
    : built_(apply_faults(load_fabric(fabric, nullptr), options.faults)),
      counts_(2 * built_.fabric.links.size()),
      lanes_(built_, options, counts_) {
  for (int nic = 0; nic < built_.fabric.nic_count(); ++nic)
    ports_.emplace_back(
        *this, nic,
        NicSettings{*built_.fabric.slowest_host_link(), options.ecn, built_.ignores_flow_label});
}

VirtualLab::End& VirtualLab::connect(int from, int to, Bytes memory_size,
                                     const std::function<void(ibv_qp_attr&)>& adjust) {
  End& one = ends_.emplace_back(*this, from, memory_size);
  End& other = ends_.emplace_back(*this, to, memory_size);
  one.peer = &other;
  other.peer = &one;
  for (End* end : {&one, &other}) {
    ibv_qp_attr attributes{
        .path_mtu = IBV_MTU_4096,
        .dest_qp_num = end->peer->qp_,
        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
        .ah_attr = {.grh = {.dgid = gid_of(end->peer->nic_, routed_gid), .sgid_index = routed_gid},
                    .is_global = 1,
                    .port_num = 1},
        .min_rnr_timer = 12,
        .port_num = 1,
        .timeout = 18,
        .retry_cnt = 7,
        .rnr_retry = 7};
    adjust(attributes);
    for (const auto& [state, mask] :
         {std::pair{IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS},
          {IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                            IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER},
          {IBV_QPS_RTS, IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                            IBV_QP_MAX_QP_RD_ATOMIC}}) {
      attributes.qp_state = state;
      end->call(ModifyQp{end->qp_,
                         IBV_QP_STATE | mask,
                         attributes,
                         {.gid = gid_of(end->nic_, routed_gid), .gid_type = IBV_GID_TYPE_ROCE_V2}});
    }
  }
  return one;
}

void VirtualLab::forward(LinkDirection direction, Packet& packet) {
  std::uint64_t number = 0;
  std::memcpy(&number, packet.bytes.data(), sizeof number);
  Journey& journey = journeys_.at(number);
  Datagram& datagram = journey.datagram;
  if (packet.is_marked && IPTOS_ECN(datagram.tos) != IPTOS_ECN_NOT_ECT)
    datagram.tos |= IPTOS_ECN_CE;
  if (direction != journey.path.back()) {
    arriving_.emplace_back(*++std::ranges::find(journey.path, direction),
                           Packet{packet.bytes, packet.flow, packet.traffic_class});
    return;
  }
  ports_[std::exchange(datagram.peer, journey.from)].nic.receive(datagram, now_);
  journeys_.erase(number);
}

void VirtualLab::run(Duration length, const std::function<void()>& meanwhile) {
  const Lanes::Deliver deliver = [this](LinkDirection direction, Packet& packet) {
    forward(direction, packet);
  };
  for (const Duration end = now_ + length; now_ < end; now_ += std::chrono::microseconds(200)) {
    meanwhile();
    for (Port& port : ports_) port.nic.transmit(now_);
    do {
      for (auto& [direction, packet] : std::exchange(arriving_, {}))
        lanes_.take(direction, std::move(packet), now_);
      lanes_.send(now_, deliver);
    } while (!arriving_.empty());
  }
}

std::int64_t VirtualLab::pause_frames() const {
  std::int64_t frames = 0;
  for (const Port& port : ports_)
    frames += std::reduce(counts_[port.uplink.index()].pauses.begin(),
                          counts_[port.uplink.index()].pauses.end());
  return frames;
}

}  // namespace crosstalk::roce
