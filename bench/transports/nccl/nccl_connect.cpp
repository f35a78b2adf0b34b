#include "bench/transports/nccl/nccl_connect.hpp"

#include "bench/gpu/cuda/runtime.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

#define CROSSTALK_NCCL_HAS_CLASSES (NCCL_VERSION_CODE >= NCCL_VERSION(2, 26, 0))

ncclResult_t init_nccl_rank(ncclComm_t* made, int size, const ncclUniqueId& id, int rank,
                            [[maybe_unused]] std::optional<int> traffic_class) {
#if CROSSTALK_NCCL_HAS_CLASSES
  if (traffic_class) {
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.trafficClass = *traffic_class;
    return load_nccl().find<decltype(ncclCommInitRankConfig)>("ncclCommInitRankConfig")(
        made, size, id, rank, &config);
  }
#endif
  return load_nccl().init_rank(made, size, id, rank);
}

/// Collective. If the first rank cannot make it, all fail.
ncclUniqueId share_nccl_id(const ConnectionSetup& setup) {
  Reading<ncclUniqueId> id;
  try {
    if (setup.members.is_first()) {
      const auto made = std::make_shared<ncclUniqueId>();
      call_on_gpu(setup.library_start, "starting NCCL",
                  [made] { load_nccl().check(load_nccl().get_unique_id(made.get()), "start"); });
      id.value = *made;
    }
  } catch (const RunError& failure) {
    id.error = failure.what();
  }
  setup.members.broadcast(id);
  if (!id.value) throw RunError("on {}, {}", setup.describe(0), id.error);
  return *id.value;
}

/// Destroying it would wait for a collective that is stuck.
void abort_nccl(ncclComm_t comm) {
  if (!has_abandoned_call()) release_on_gpu([comm] { load_nccl().abort(comm); });
}

}  // namespace

void check_nccl_class(const TransportOptions& options, const Nic& nic) {
  if (!options.traffic_class) return;
  if (!CROSSTALK_NCCL_HAS_CLASSES || load_nccl().version < NCCL_VERSION(2, 26, 0))
    throw InputError(
        "a job's own traffic class needs NCCL 2.26, and this program was built with {}.{} and "
        "loaded {}; set NCCL_IB_TC instead",
        NCCL_MAJOR, NCCL_MINOR, load_nccl().version_text());
  constexpr int highest_service_level = 15;
  const bool is_infiniband = nic.rdma && !nic.rdma->is_ethernet;
  if (is_infiniband && *options.traffic_class > highest_service_level)
    throw InputError("on InfiniBand NCCL takes traffic_class as the service level; use 0 to {}",
                     highest_service_level);
  const char* const variable = is_infiniband ? "NCCL_IB_SL" : "NCCL_IB_TC";
  const auto given = environment_value(variable);
  if (given && to_integer(*given) != -1 && to_integer(*given) != *options.traffic_class)
    throw InputError(
        "NCCL would use {0}={1} in place of the job's traffic class, {2}; set {0}=-1, which also "
        "overrides nccl.conf",
        variable, *given, *options.traffic_class);
}

NcclCommunicator connect_nccl(const ConnectionSetup& setup) {
  const ncclUniqueId id = share_nccl_id(setup);
  const auto made = std::make_shared<ncclComm_t>();
  call_on_gpu(setup.library_start, "connecting NCCL",
              [made, id, size = setup.members.size(), rank = setup.members.rank(),
               traffic_class = setup.job.transport.traffic_class] {
                load_nccl().check(init_nccl_rank(made.get(), size, id, rank, traffic_class),
                                  "connect");
              });
  NcclCommunicator comm(*made, abort_nccl);
  // NCCL has now copied its configuration files into the environment.
  check_nccl_class(setup.job.transport, setup.context.devices.nic);
  return comm;
}

}  // namespace crosstalk
