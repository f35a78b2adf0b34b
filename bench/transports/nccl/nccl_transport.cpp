#include <map>
#include <set>

#include "bench/bootstrap/rank_status.hpp"
#include "bench/transports/all_transports.hpp"
#include "bench/transports/library_steering.hpp"
#include "bench/transports/nccl/nccl_transfer.hpp"
#include "bench/transports/registry.hpp"
#include "core/files.hpp"
#include "patterns/library.hpp"

namespace crosstalk {
namespace {

class NcclTransport final : public Transport {
 public:
  explicit NcclTransport(const RankContext& context) : context_(context) {}

  void prepare(const Job& job, Arena& arena) override {
    const Collective collective = job.pattern->collective;
    const Bytes unit = job.workload.ranks * (job.pattern->reduces ? library_word : 1);
    if ((collective == Collective::reduce_scatter || collective == Collective::allgather) &&
        job.workload.size % unit != 0)
      throw InputError("{}: {} needs equal shards, so a multiple of {}; use {}", job.size_origin,
                       job.pattern->name, unit, (job.workload.size / unit + 1) * unit);
    check_nccl_class(job.transport, context_.devices.nic);
    // NCCL then tells hosts apart by that, and refuses for itself two ranks on a GPU of one host.
    if (!environment_value("NCCL_HOSTID")) refuse_shared_gpus(job);
    if (job.transport.steers_library()) prepare_library_steering(context_, job);
    if (!is_steered(job.transport.paths)) return;
    const auto all = all_transports();
    if (!probes_)
      probes_ =
          make_transport(*std::ranges::find_if(all, &TransportTraits::owns_queue_pairs), context_);
    probes_->prepare(job, arena);
  }

  std::vector<std::string> introduce(const ConnectionSetup& setup) override {
    if (!setup.job.transport.steers_library()) {
      NcclCommunicator& comm = comms_[key_of(setup)];
      if (!comm) comm = connect_nccl(setup);
      run_first_collective(setup, comm);
    }
    return {"version " + nccl_.version_text()};
  }

  /// NCCL has no streams of chosen pairs, so verbs tries the same labels between the same ports.
  std::unique_ptr<Connections> open(const ConnectionSetup& setup) override {
    return probes_->open(setup);
  }

  std::unique_ptr<Transfer> open_collective(const ConnectionSetup& setup) override {
    if (!setup.job.transport.steers_library())
      return make_nccl_transfer(setup, comms_.at(key_of(setup)));
    // A QP keeps the path that it was connected with, so each phase takes a new communicator.
    const RankStatus::Limit limit(4 * setup.library_start.limit);
    NcclCommunicator comm;
    auto flows = connect_steered(with_all_to_all_channels(setup),
                                 "set NCCL_PXN_DISABLE=1 and NCCL_CROSS_NIC=1, and check that NCCL "
                                 "gives each GPU the rank's NIC and GID",
                                 [&] {
                                   comm = connect_nccl(setup);
                                   run_first_collective(setup, comm);
                                 });
    return make_nccl_transfer(setup, comm, std::move(flows));
  }

 private:
  /// NCCL connects an algorithm's peers, and loads its kernel, in the first call that needs it.
  static void run_first_collective(const ConnectionSetup& setup, const NcclCommunicator& comm) {
    const std::shared_ptr<Transfer> first = make_nccl_transfer(setup, comm);
    call_on_gpu(setup.library_start, "NCCL's first collective", [first] {
      first->begin(true);
      while (!first->advance(std::chrono::milliseconds(1))) continue;
    });
  }

  /// Those between hosts.
  static ConnectionSetup with_all_to_all_channels(ConnectionSetup setup) {
    setup.relays = true;
    for (int peer = 0; peer < setup.members.size(); ++peer)
      if (!setup.is_on_this_host(peer))
        setup.channels.push_back(
            {peer, true, {library_shard(Collective::alltoall, setup.job.workload, peer).size}});
    return setup;
  }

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
  std::unique_ptr<Transport> probes_;
};

}  // namespace

/// NCCL's own collectives. NCCL chooses its NICs and algorithms.
std::unique_ptr<Transport> make_nccl_transport(const RankContext& context) {
  return std::make_unique<NcclTransport>(context);
}

}  // namespace crosstalk
