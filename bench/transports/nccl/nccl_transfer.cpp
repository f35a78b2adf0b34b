#include "bench/transports/nccl/nccl_transfer.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "bench/gpu/cuda/kernels.hpp"
#include "bench/gpu/cuda/runtime.hpp"
#include "patterns/library.hpp"

namespace crosstalk {
namespace {

Duration time_between(const Event& first, const Event& second) {
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, first.get(), second.get()), "time NCCL");
  return scaled(std::chrono::milliseconds(1), milliseconds);
}

/// Each collective is queued between two events, behind a gate that opens once all three are on
/// the stream. So the events never time the CPU's work of queueing it.
class NcclTransfer final : public Transfer {
 public:
  NcclTransfer(const ConnectionSetup& setup, NcclCommunicator comm, std::vector<FlowRow> flows)
      : flows_(std::move(flows)),
        pattern_(*setup.job.pattern),
        work_(setup.job.workload),
        rank_(setup.members.rank()),
        comm_(std::move(comm)),
        input_(setup.arena.bytes().data()),
        output_(input_ + work_.size) {
    gate() = 0;
  }

  void begin(bool /*reduce*/) override {
    while (queued_ < ended_ + (queues_ahead_ ? 2 : 1)) enqueue();
    is_running_ = true;
  }

  bool advance(Duration poll_timeout) override {
    if (is_running_) {
      const Time asked = now();
      if (has_happened(run_of(ended_).ended)) {
        finish();
        return true;
      }
      seen_running_ = asked;
      ncclResult_t state = ncclSuccess;
      nccl_.check(nccl_.get_async_error(comm_.get(), &state), "report its state");
      nccl_.check(state, "finish a collective");
    }
    if (poll_timeout > Duration::zero())
      nap();
    else
      std::this_thread::yield();
    return !is_running_;
  }

  /// NCCL's proxy thread drives the NICs from this rank's CPUs, and yields them when it is idle.
  [[nodiscard]] bool shares_core() const override { return true; }

  [[nodiscard]] std::vector<FlowRow> known_flows() const override { return flows_; }

  void start_queueing_ahead() override { queues_ahead_ = true; }
  bool stop_queueing_ahead() override {
    queues_ahead_ = false;
    return queued_ > ended_;
  }

  [[nodiscard]] std::optional<DeviceTiming> device_timing() const override { return last_; }

 private:
  struct Run {
    Event begun = make_event(cudaEventDefault);
    Event ended = make_event(cudaEventDefault);
    Time released;
  };

  Run& run_of(std::uint64_t number) { return runs_[number % runs_.size()]; }
  std::uint64_t& gate() { return *static_cast<std::uint64_t*>(gate_.get()); }

  void enqueue() {
    Run& run = run_of(queued_++);
    check_cuda(launch_gate(&gate(), queued_, stream_.get()), "time NCCL");
    check_cuda(cudaEventRecord(run.begun.get(), stream_.get()), "time NCCL");
    nccl_.check(launch(), "queue a collective");
    check_cuda(cudaEventRecord(run.ended.get(), stream_.get()), "time NCCL");
    run.released = now();
    std::atomic_ref(gate()).store(queued_);
  }

  /// The CPU may see a collective end long after it has, so the GPU's clock carries the end on from
  /// the last one's. What the CPU knows for certain keeps the two clocks from drifting apart.
  void finish() {
    const Run& run = run_of(ended_);
    const Duration length = time_between(run.begun, run.ended);
    Time end = std::max(seen_running_, run.released + length);
    if (last_) end = std::max(end, last_->end + time_between(run_of(ended_ - 1).ended, run.ended));
    last_ = {std::min(end, now()), length};
    ++ended_;
    is_running_ = false;
  }

  /// Sums are of floats, as in training and nccl-tests: NVLink SHARP is slower for integers.
  ncclResult_t launch() {
    const Bytes shard = work_.size / work_.ranks;
    cudaStream_t stream = stream_.get();
    switch (pattern_.collective) {
      case Collective::allreduce:
        return nccl_.allreduce(input_, output_, work_.size / sizeof(float), ncclFloat, ncclSum,
                               comm_.get(), stream);
      case Collective::reduce_scatter:
        return nccl_.reduce_scatter(input_, output_, shard / sizeof(float), ncclFloat, ncclSum,
                                    comm_.get(), stream);
      case Collective::allgather:
        return nccl_.allgather(input_, output_, shard, ncclUint8, comm_.get(), stream);
      default:
        return launch_all_to_all();
    }
  }

  /// As nccl-tests does it. A failure inside the group is reported at its end.
  ncclResult_t launch_all_to_all() {
    const Bytes own = library_shard(Collective::alltoall, work_, rank_).size;
    nccl_.group_start();
    for (int peer = 0; peer < work_.ranks; ++peer) {
      const Range shard = library_shard(Collective::alltoall, work_, peer);
      nccl_.send(input_ + shard.offset, shard.size, ncclUint8, peer, comm_.get(), stream_.get());
      nccl_.receive(output_ + peer * own, own, ncclUint8, peer, comm_.get(), stream_.get());
    }
    return nccl_.group_end();
  }

  std::vector<FlowRow> flows_;
  const NcclLibrary& nccl_ = load_nccl();
  const Pattern& pattern_;
  Workload work_;
  int rank_;
  NcclCommunicator comm_;
  std::byte* input_;
  std::byte* output_;
  PinnedMemory gate_ = allocate_pinned(sizeof(std::uint64_t));
  Stream stream_ = make_stream();
  std::array<Run, 3> runs_;  ///< the last, the one that is running, and the next
  std::uint64_t queued_ = 0;
  std::uint64_t ended_ = 0;
  bool is_running_ = false;
  bool queues_ahead_ = false;
  Time seen_running_;
  std::optional<DeviceTiming> last_;
};

}  // namespace

std::unique_ptr<Transfer> make_nccl_transfer(const ConnectionSetup& setup, NcclCommunicator comm,
                                             std::vector<FlowRow> flows) {
  return std::make_unique<NcclTransfer>(setup, std::move(comm), std::move(flows));
}

}  // namespace crosstalk
