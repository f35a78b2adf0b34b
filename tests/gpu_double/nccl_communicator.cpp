#include "nccl_communicator.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "settings.hpp"

#if __has_include(<infiniband/verbs.h>)
#include "../support/loaded_verbs.hpp"
#endif

namespace gpu_double {
namespace {

std::array<char, 1024> warning;

std::string host_id() {
  if (const char* given = std::getenv("NCCL_HOSTID")) return given;
  std::array<char, 128> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

#ifdef VERB
const LoadedVerbs& own_nic() {
  static const LoadedVerbs nic("rxe" + std::to_string(current_gpu()));
  return nic;
}
#endif

template <class Number>
void add_to(std::byte* sums, const std::byte* addends, std::size_t size) {
  for (std::size_t i = 0; i < size / sizeof(Number); ++i)
    reinterpret_cast<Number*>(sums)[i] += reinterpret_cast<const Number*>(addends)[i];
}

}  // namespace

void Exchange::send(int peer, const void* from, std::size_t size) {
  if (size == 0) return;
  const std::byte* const bytes = resolve(from, size);
  const Region region = *region_of(from);
  sends[peer] = {region.file, static_cast<std::size_t>(bytes - region.bytes), size};
}

void Exchange::receive(int peer, void* to, std::size_t size, Combine combine) {
  if (size > 0) receives.push_back({peer, resolve(to, size), size, combine});
}

ncclResult_t warn(ncclResult_t result, const std::string& text) {
  warning[text.copy(warning.data(), warning.size() - 1)] = '\0';
  return result;
}

const char* last_warning() { return warning.data(); }

}  // namespace gpu_double

using namespace gpu_double;

ncclComm::ncclComm(Board& board, int ranks, int own_rank)
    : size(ranks), rank(own_rank), board_(board) {
  if (setting("FAKE_PROXY") > 0) proxy_ = std::thread([this] { serve_as_proxy(); });
}

ncclComm::~ncclComm() {
  trace("abort unfinished=" + std::to_string(queued_ - ended_) + " hand_offs=" +
        std::to_string(hand_offs_done_) + " failed_queries=" + std::to_string(failed_queries));
  is_aborted_ = true;
  while (ended_ < queued_) pause_briefly();
  if (proxy_.joinable()) proxy_.join();
}

ncclResult_t ncclComm::connect() {
  const std::string& address = visible_gpus()[gpu_];
  auto& own = board_.members[rank].host_and_gpu;
  (host_id() + ' ' + address).copy(own.data(), own.size() - 1);
#ifdef VERB
  if (setting("FAKE_RXE") != 0)
    std::ranges::copy(own_nic().gid().raw, board_.members[rank].gid.begin());
#endif
  meet();
  for (int one = 0; one < size; ++one)
    for (int other = 0; other < one; ++other)
      if (board_.members[one].host_and_gpu == board_.members[other].host_and_gpu)
        return warn(ncclInvalidUsage, "Duplicate GPU detected : rank " + std::to_string(other) +
                                          " and rank " + std::to_string(one));
  return ncclSuccess;
}

/// NCCL connects a peer on another host in the first call that sends to it.
void ncclComm::connect_qps([[maybe_unused]] const Exchange& exchange) {
#ifdef VERB
  for (const auto& [peer, offer] : exchange.sends) {
    const Board::Member& member = board_.members[peer];
    if (std::string_view(member.host_and_gpu.data()).starts_with(host_id() + ' ') ||
        !connected_.insert(peer).second)
      continue;
    ibv_gid gid{};
    std::ranges::copy(member.gid, gid.raw);
    trace("qp to=" + std::to_string(peer) +
          " label=" + std::to_string(own_nic().connect(gid).value().flow_label));
  }
#endif
}

ncclResult_t ncclComm::enqueue(const std::string& call, Exchange exchange, cudaStream_t stream) {
  if (current_gpu() != gpu_) misuse("a collective is queued for another GPU than its own");
  if (has_fault("connectHang")) hang();
  if (has_fault("ptx")) return warn(ncclUnhandledCudaError, "Cuda failure 222");
  if (setting("FAKE_RXE") != 0) connect_qps(exchange);
  trace(call + " behind=" + std::to_string(queued_ - ended_));
  const auto returns = Clock::now() + std::chrono::microseconds(setting("FAKE_ENQUEUE_US"));
  while (Clock::now() < returns) continue;
  ++queued_;
  stream_of(stream).push([this, exchange = std::move(exchange)] {
    run(exchange);
    ++ended_;
  });
  return ncclSuccess;
}

bool ncclComm::wait_until(const std::function<bool()>& condition) const {
  // A long wait is not worth the CPU that the other ranks need.
  for (const auto begun = Clock::now(); !is_aborted_ && !condition(); pause_briefly())
    std::this_thread::sleep_for(
        std::min<Clock::duration>((Clock::now() - begun) / 32, std::chrono::milliseconds(5)));
  return !is_aborted_;
}

bool ncclComm::meet() {
  ++board_.arrivals;
  ++meetings_;
  return wait_until([&] { return board_.arrivals >= meetings_ * size; });
}

void ncclComm::run(const Exchange& exchange) {
  if (ended_ >= 3 && (has_fault("collHang") || has_fault("remoteError"))) {
    if (has_fault("remoteError"))
      state = warn(ncclRemoteError, "NET/IB: Got completion with status=12 vendor err 129");
    wait_until([] { return false; });
  }
  if (is_aborted_) return;
  board_.members[rank].offers = {};
  for (const auto& [peer, offer] : exchange.sends) board_.members[rank].offers[peer] = offer;
  if (!meet()) return;
  const auto earliest_end = Clock::now() + std::chrono::microseconds(setting("FAKE_COLL_US"));
  for (const Exchange::Receive& receive : exchange.receives) pull(receive);
  if (has_fault("wrongSum") && !exchange.receives.empty())
    if (const auto& last = exchange.receives.back(); last.combine != Exchange::Combine::copy)
      last.to[last.size / 2] ^= std::byte{1};
  hand_offs_asked_ += setting("FAKE_PROXY");
  wait_until([&] { return hand_offs_done_ == hand_offs_asked_; });
  std::this_thread::sleep_until(earliest_end);
  meet();
}

void ncclComm::pull(const Exchange::Receive& receive) {
  const Offer& offer = board_.members[receive.peer].offers[rank];
  if (offer.size != receive.size) misuse("two ranks disagree on the size of a message");
  std::byte* const peers = offer.file.map();
  if (peers == nullptr) misuse("a rank has freed the buffer of a collective that is running");
  const std::byte* const from = peers + offer.offset;
  if (receive.combine == Exchange::Combine::copy)
    std::memmove(receive.to, from, receive.size);
  else if (receive.combine == Exchange::Combine::add_floats)
    add_to<float>(receive.to, from, receive.size);
  else
    add_to<std::uint32_t>(receive.to, from, receive.size);
  offer.file.unmap(peers);
}

/// As NCCL's does, it runs on the CPUs of the thread that made it, and yields while the NIC works.
void ncclComm::serve_as_proxy() {
  for (Clock::time_point ready; wait_until([&] { return hand_offs_done_ < hand_offs_asked_; });) {
    while (Clock::now() < ready) std::this_thread::yield();
    ++hand_offs_done_;
    ready = Clock::now() + std::chrono::microseconds(20);
  }
}
