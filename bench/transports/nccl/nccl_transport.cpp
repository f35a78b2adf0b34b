#include <map>
#include <set>

#include "bench/transports/nccl/nccl_transfer.hpp"
#include "core/files.hpp"
#include "patterns/library.hpp"

namespace crosstalk {
namespace {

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
    check_nccl_class(job.transport, context_.devices.nic);
    // NCCL then tells hosts apart by that, and refuses for itself two ranks on a GPU of one host.
    if (!environment_value("NCCL_HOSTID")) refuse_shared_gpus(job);
  }

  std::vector<std::string> introduce(const ConnectionSetup& setup) override {
    NcclCommunicator& comm = comms_[key_of(setup)];
    if (!comm) comm = connect_nccl(setup);
    // NCCL connects an algorithm's peers, and loads its kernel, in the first call that needs it.
    const std::shared_ptr<Transfer> first = open_collective(setup);
    call_on_gpu(setup.library_start, "NCCL's first collective", [first] {
      first->begin(true);
      while (!first->advance(std::chrono::milliseconds(1))) continue;
    });
    return {"version " + nccl_.version_text()};
  }

  std::unique_ptr<Transfer> open_collective(const ConnectionSetup& setup) override {
    return make_nccl_transfer(setup, comms_.at(key_of(setup)));
  }

 private:
  using Key = std::pair<const Communicator*, std::optional<int>>;

  static Key key_of(const ConnectionSetup& setup) {
    return {&setup.members, setup.job.transport.traffic_class};
  }

  void refuse_shared_gpus(const Job& job) const {
    std::set<std::pair<std::string, std::string>> gpus;
    for (const int rank : job.ranks)
      if (const RankRow& row = context_.cluster.rank_rows[rank];
          row.gpu && !gpus.emplace(row.host, *row.gpu).second)
        throw InputError(
            "NCCL needs a GPU for each rank, and on {} two share {}; launch no more ranks on a "
            "host than it has GPUs, or give each rank its own NCCL_HOSTID",
            row.host, *row.gpu);
  }

  const RankContext& context_;
  const NcclLibrary& nccl_ = load_nccl();
  std::map<Key, NcclCommunicator> comms_;
};

}  // namespace

/// NCCL's own collectives. NCCL chooses its NICs and algorithms.
std::unique_ptr<Transport> make_nccl_transport(const RankContext& context) {
  return std::make_unique<NcclTransport>(context);
}

}  // namespace crosstalk
