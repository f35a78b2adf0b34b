// Misuses the verbs on the first device's own port, and prints what came of each try. The tests
// hold the emulated NIC's answers, and Soft-RoCE's, to one list.
#include <infiniband/verbs.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int depth = 4;
constexpr int writable = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;

ibv_context* context = nullptr;
int gid_index = 0;

std::string outcome(bool succeeded) { return succeeded ? "taken" : "refused"; }

struct End {
  std::vector<char> memory = std::vector<char>(16384);
  ibv_pd* domain = ibv_alloc_pd(context);
  ibv_mr* region = ibv_reg_mr(domain, memory.data(), memory.size(), writable);
  ibv_cq* queue = ibv_create_cq(context, 64, nullptr, nullptr, 0);
  ibv_qp_init_attr made{
      .send_cq = queue, .recv_cq = queue, .cap = {depth, depth, 1, 1, 64}, .qp_type = IBV_QPT_RC};
  ibv_qp* pair = ibv_create_qp(domain, &made);

  int move_to(ibv_qp_state state, const End& peer, int left_out = 0) const {
    constexpr std::array needs{0, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
                               IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                   IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
                               IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                   IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC};
    ibv_qp_attr attributes{
        .qp_state = state,
        .path_mtu = IBV_MTU_1024,
        .dest_qp_num = peer.pair->qp_num,
        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
        .ah_attr = {.grh = {.sgid_index = static_cast<std::uint8_t>(gid_index), .hop_limit = 8},
                    .is_global = 1,
                    .port_num = 1},
        .min_rnr_timer = 12,
        .port_num = 1,
        .timeout = 14,
        .retry_cnt = 2,
        .rnr_retry = 2};
    ibv_query_gid(context, 1, gid_index, &attributes.ah_attr.grh.dgid);
    return ibv_modify_qp(pair, &attributes, (IBV_QP_STATE | needs.at(state)) & ~left_out);
  }

  [[nodiscard]] ibv_sge range(std::uint32_t size) const {
    return {reinterpret_cast<std::uintptr_t>(memory.data()), size, region->lkey};
  }

  int receive(std::uint32_t size) const {
    ibv_sge into = range(size);
    ibv_recv_wr request{.sg_list = &into, .num_sge = 1};
    ibv_recv_wr* refused = nullptr;
    return ibv_post_recv(pair, &request, &refused);
  }

  using Change = std::function<void(ibv_send_wr&)>;

  int write(
      const End& peer, const Change& change = [](ibv_send_wr&) {}) const {
    ibv_sge from = range(3000);
    ibv_send_wr request{.sg_list = &from,
                        .num_sge = 1,
                        .opcode = IBV_WR_RDMA_WRITE,
                        .send_flags = IBV_SEND_SIGNALED};
    request.wr.rdma = {peer.range(0).addr, peer.region->rkey};
    change(request);
    ibv_send_wr* refused = nullptr;
    return ibv_post_send(pair, &request, &refused);
  }

  [[nodiscard]] std::string next_status() const {
    ibv_wc completion{};
    for (int tries = 0; tries < 10'000; ++tries) {
      if (ibv_poll_cq(queue, 1, &completion) == 1) return ibv_wc_status_str(completion.status);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return "no completion";
  }
};

/// Two connected ends, which last until the program exits.
struct Connection {
  Connection() {
    for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) {
      one.move_to(state, other);
      other.move_to(state, one);
    }
  }

  [[nodiscard]] std::string status_of(const End::Change& change) const {
    return one.write(other, change) != 0 ? "refused" : one.next_status();
  }

  End& one = *new End;
  End& other = *new End;
};

void say(const char* what, const std::string& result) {
  std::printf("%s: %s\n", what, result.c_str());
}

void try_objects() {
  const End end;
  say("remote write without local write",
      outcome(ibv_reg_mr(end.domain, end.region->addr, 8, int{IBV_ACCESS_REMOTE_WRITE}) !=
              nullptr));
  say("unmapped memory",
      outcome(ibv_reg_mr(end.domain, reinterpret_cast<void*>(4096), 8, 0) != nullptr));
  say("domain in use", outcome(ibv_dealloc_pd(end.domain) == 0));
  say("completion queue in use", outcome(ibv_destroy_cq(end.queue) == 0));
  say("reset to rtr", outcome(end.move_to(IBV_QPS_RTR, end) == 0));
  say("init without port", outcome(end.move_to(IBV_QPS_INIT, end, IBV_QP_PORT) == 0));
  say("init", outcome(end.move_to(IBV_QPS_INIT, end) == 0));
  say("send before rts", outcome(end.write(end) == 0));
  say("rtr without mtu", outcome(end.move_to(IBV_QPS_RTR, end, IBV_QP_PATH_MTU) == 0));
  int posted = 0;
  while (posted < 1000 && end.receive(8) == 0) ++posted;
  say("receives beyond the queue", outcome(posted == 1000));
}

void try_requests() {
  const auto send = [](ibv_send_wr& request) { request.opcode = IBV_WR_SEND; };
  const auto check = [](const char* what, const End::Change& change) {
    say(what, Connection().status_of(change));
  };
  check("write", [](ibv_send_wr&) {});
  check("wrong local key", [](ibv_send_wr& request) { request.sg_list->lkey ^= 0x5500; });
  check("beyond the local region", [](ibv_send_wr& request) { request.sg_list->addr += 15000; });
  check("wrong remote key", [](ibv_send_wr& request) { request.wr.rdma.rkey ^= 0x5500; });
  check("beyond the remote region",
        [](ibv_send_wr& request) { request.wr.rdma.remote_addr += 15000; });
  check("too much inline", [](ibv_send_wr& request) { request.send_flags |= IBV_SEND_INLINE; });
  check("send with no receive", send);

  const Connection foreign;
  say("key of another domain", foreign.status_of([&](ibv_send_wr& request) {
    request.wr.rdma = {foreign.one.range(0).addr, foreign.one.region->rkey};
  }));
  say("after an error", foreign.status_of([](ibv_send_wr&) {}));

  const Connection small;
  small.other.receive(100);
  say("receive too small", small.status_of(send));

  const Connection inlined;
  std::strcpy(inlined.one.memory.data(), "as posted");
  inlined.other.receive(100);
  inlined.one.write(inlined.other, [](ibv_send_wr& request) {
    request.opcode = IBV_WR_SEND;
    request.send_flags |= IBV_SEND_INLINE;
    *request.sg_list = {request.sg_list->addr, 10, 0};
  });
  inlined.one.memory[0] = 'X';
  say("inline needs no key", inlined.other.next_status());
  say("inline data", inlined.other.memory.data());

  const Connection deaf;
  ibv_destroy_qp(deaf.other.pair);
  int posted = 0;
  while (posted < 1000 && deaf.one.write(deaf.other) == 0) ++posted;
  say("sends beyond the queue", outcome(posted == 1000));
  say("peer gone", deaf.one.next_status());
}

}  // namespace

int main(int count, char** words) {
  ibv_device** devices = ibv_get_device_list(nullptr);
  if (count != 2 || devices == nullptr || devices[0] == nullptr) return 2;
  gid_index = std::stoi(words[1]);
  context = ibv_open_device(devices[0]);
  try_objects();
  try_requests();
}
