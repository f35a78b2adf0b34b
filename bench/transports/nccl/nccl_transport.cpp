#include <map>
#include <set>

#include "bench/gpu/cuda/runtime.hpp"
#include "bench/time.hpp"
#include "bench/transports/nccl/library.hpp"
#include "bench/transports/transport.hpp"
#include "patterns/library.hpp"

namespace crosstalk {
namespace {

/// Such as "2.28.9".
std::string nccl_version() {
  int code = 0;
  load_nccl().get_version(&code);
  const int major = code < 10000 ? 1000 : 10000;  // the code grew a digit at 2.9
  return fmt::format("{}.{}.{}", code / major, code % major / 100, code % 100);
}

class NcclTransfer final : public Transfer {
 public:
  NcclTransfer(const ConnectionSetup& setup, ncclComm_t comm)
      : job_(setup.job),
        rank_(setup.members.rank()),
        comm_(comm),
        input_(setup.arena.bytes().data()),
        output_(input_ + job_.workload.size) {}

  void begin(bool /*reduce*/) override {
    check_cuda(cudaEventRecord(begun_.get(), stream_.get()), "time NCCL");
    nccl_.check(launch(), job_.pattern->name);
    check_cuda(cudaEventRecord(ended_.get(), stream_.get()), "time NCCL");
  }

  bool advance(Duration poll_timeout) override {
    if (has_happened(ended_)) return true;
    ncclResult_t state = ncclSuccess;
    nccl_.get_async_error(comm_, &state);
    nccl_.check(state, "finish a collective");
    if (poll_timeout > Duration::zero()) nap();
    return false;
  }

  [[nodiscard]] std::optional<Duration> device_time() const override {
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, begun_.get(), ended_.get()), "time NCCL");
    return scaled(std::chrono::milliseconds(1), milliseconds);
  }

 private:
  ncclResult_t launch() {
    const Bytes size = job_.workload.size;
    const Bytes shard = size / job_.workload.ranks;
    cudaStream_t stream = stream_.get();
    switch (job_.pattern->collective) {
      case Collective::allreduce:
        return nccl_.allreduce(input_, output_, size / library_word, ncclUint32, ncclSum, comm_,
                               stream);
      case Collective::reduce_scatter:
        return nccl_.reduce_scatter(input_, output_, shard / library_word, ncclUint32, ncclSum,
                                    comm_, stream);
      case Collective::allgather:
        return nccl_.allgather(input_, output_, shard, ncclUint8, comm_, stream);
      default:
        return launch_all_to_all();
    }
  }

  /// As nccl-tests does it. A failure inside the group is reported at its end.
  ncclResult_t launch_all_to_all() {
    const Bytes own = library_shard(Collective::alltoall, job_.workload, rank_).size;
    nccl_.group_start();
    for (int peer = 0; peer < job_.workload.ranks; ++peer) {
      const Range shard = library_shard(Collective::alltoall, job_.workload, peer);
      nccl_.send(input_ + shard.offset, shard.size, ncclUint8, peer, comm_, stream_.get());
      nccl_.receive(output_ + peer * own, own, ncclUint8, peer, comm_, stream_.get());
    }
    return nccl_.group_end();
  }

  const NcclLibrary& nccl_ = load_nccl();
  const Job& job_;
  int rank_;
  ncclComm_t comm_;
  std::byte* input_;
  std::byte* output_;
  Stream stream_ = make_stream();
  Event begun_ = make_event(cudaEventDefault);
  Event ended_ = make_event(cudaEventDefault);
};

class NcclTransport final : public Transport {
 public:
  explicit NcclTransport(const RankContext& context) : context_(context) {}

  void prepare(const Job& job, Arena& /*arena*/) override {
    const Collective collective = job.pattern->collective;
    const Bytes unit = job.workload.ranks * (job.pattern->reduces ? library_word : 1);
    if ((collective == Collective::reduce_scatter || collective == Collective::allgather) &&
        job.workload.size % unit != 0)
      throw InputError("{}: {} needs equal shards, so a multiple of {}; use {}", job.size_origin,
                       job.pattern->name, unit, (job.workload.size / unit + 1) * unit);
    std::set<std::pair<std::string, std::string>> gpus;
    for (const int rank : job.ranks)
      if (const RankRow& row = context_.cluster.rank_rows[rank];
          row.gpu && !gpus.emplace(row.host, *row.gpu).second)
        throw InputError(
            "NCCL needs a GPU for each rank, and on {} two share {}; launch no more "
            "ranks on a host than it has GPUs",
            row.host, *row.gpu);
  }

  std::vector<std::string> introduce(const ConnectionSetup& setup) override {
    std::shared_ptr<ncclComm>& comm = comms_[&setup.members];
    if (!comm) {
      ncclUniqueId id{};
      if (setup.members.is_first()) nccl_.check(nccl_.get_unique_id(&id), "start");
      setup.members.broadcast(id);
      ncclComm_t made = nullptr;
      nccl_.check(nccl_.init_rank(&made, setup.members.size(), id, setup.members.rank()),
                  "connect");
      comm.reset(made, nccl_.abort);  // destroying it would wait for a collective that is stuck
    }
    return {"version " + nccl_version()};
  }

  std::unique_ptr<Transfer> open_collective(const ConnectionSetup& setup) override {
    return std::make_unique<NcclTransfer>(setup, comms_.at(&setup.members).get());
  }

 private:
  const RankContext& context_;
  const NcclLibrary& nccl_ = load_nccl();
  std::map<const Communicator*, std::shared_ptr<ncclComm>> comms_;
};

}  // namespace

/// NCCL's own collectives, each timed by CUDA events. NCCL chooses its NICs and algorithms.
std::unique_ptr<Transport> make_nccl_transport(const RankContext& context) {
  return std::make_unique<NcclTransport>(context);
}

}  // namespace crosstalk
