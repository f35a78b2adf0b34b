#include "bench/transports/ucx/worker.hpp"

#include <cstdio>
#include <cstdlib>
#include <set>

#include "bench/host/rdma_rules.hpp"
#include "bench/time.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Sets UCX's variables for a while. `ucp_config_modify` would be neater, but which names reach a
/// transport that way differs between versions, and it accepts those that do not.
class ScopedSettings {
 public:
  explicit ScopedSettings(const UcxSettings& settings) {
    for (const auto& [key, value] : settings) {
      const std::string name = "UCX_" + key;
      earlier_[name] = environment_value(name.c_str());
      ::setenv(name.c_str(), value.c_str(), 1);
    }
  }
  ScopedSettings(const ScopedSettings&) = delete;
  ScopedSettings& operator=(const ScopedSettings&) = delete;
  ~ScopedSettings() {
    for (const auto& [name, value] : earlier_) {
      if (value)
        ::setenv(name.c_str(), value->c_str(), 1);
      else
        ::unsetenv(name.c_str());
    }
  }

 private:
  std::map<std::string, std::optional<std::string>> earlier_;
};

/// From lines such as "#  lane[0]:  1:rc_mlx5/mlx5_0:1.0 md[2] ...", which every version prints.
void add_transports_of(ucp_ep_h endpoint, std::set<std::string>& names) {
  std::string text(1 << 16, '\0');
  std::FILE* stream = ::fmemopen(text.data(), text.size() - 1, "w");
  if (stream == nullptr) return;
  ucp_ep_print_info(endpoint, stream);
  static_cast<void>(std::fclose(stream));
  text.resize(text.find('\0'));
  for (const auto line : split(text, '\n')) {
    const auto fields = words(line);
    if (fields.size() < 3 || !fields[1].starts_with("lane[")) continue;
    const std::string_view lane = fields[2].substr(fields[2].find(':') + 1);
    names.emplace(lane.substr(0, lane.find('/')));
  }
}

void add_rdma_settings(UcxSettings& settings, const RdmaPort& port,
                       const TransportOptions& options) {
  settings["NET_DEVICES"] = port.name();
  if (port.is_ethernet || options.gid_index)
    settings["IB_GID_INDEX"] = std::to_string(choose_gid(port, options.gid_index).index);
  if (const int index = choose_pkey(port, options.pkey); !port.pkeys.empty())
    settings["IB_PKEY"] = fmt::format("{:#x}", port.pkeys[index] & ~pkey_full_member);
  if (options.traffic_class) settings["IB_TRAFFIC_CLASS"] = std::to_string(*options.traffic_class);
  if (options.service_level) settings["IB_SL"] = std::to_string(*options.service_level);
  if (options.mtu) settings["IB_PATH_MTU"] = std::to_string(*options.mtu);
  const NicFamily& family = nic_family(port.driver);
  if (family.fails_ucx_dgid_check) settings["UD_ETH_DGID_CHECK"] = "n";
  if (family.retries_forever_at_seven) settings["RC_RETRY_COUNT"] = std::to_string(rdma_retries);
}

}  // namespace

UcxSettings ucx_settings_for(const RankContext& context, const TransportOptions& options) {
  UcxSettings settings{{"NET_DEVICES", context.devices.nic.name}};
  if (options.traffic_class || options.service_level || options.gid_index || options.mtu ||
      options.pkey)
    require_rdma_port("ucx, to set a class, GID, MTU or pkey,", context.devices.nic.rdma,
                      context.inventory.rdma_ports());
  if (context.devices.nic.rdma) add_rdma_settings(settings, *context.devices.nic.rdma, options);
  // Shared memory would carry the bytes past the NIC.
  if (!environment_value("UCX_TLS") &&
      (context.devices.nic.rdma || context.cluster.hosts.size() > 1))
    settings["TLS"] = options.steers_library() ? "^sm,cuda_ipc,dc,tcp" : "^sm,cuda_ipc";
  // UCX would warn, on standard output, of each of those that this host does not have.
  if (settings.contains("TLS")) settings["WARN_INVALID_CONFIG"] = "n";
  // DEVX connects QPs behind libibverbs's back.
  if (options.steers_library()) settings["IB_MLX5_DEVX"] = "n";
  return settings;
}

UcxWorker::UcxWorker(const RankContext& context, const UcxSettings& settings)
    : context_(context),
      // UCX's shared memory cannot detect a failed peer, and would be ruled out.
      detects_failures_(context.devices.nic.rdma || context.cluster.hosts.size() > 1) {
  const ScopedSettings scope(settings);
  const auto check = [&](ucs_status_t status) {
    if (status != UCS_OK)
      throw InputError("UCX cannot start on {}: {}; check that `ucx_info -d` lists it{}",
                       context.devices.nic.label(), ucs_status_string(status),
                       context.devices.nic.rdma ? locked_memory_advice() : "");
  };
  const ucp_params_t features{.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_TAG};
  ucp_context_h ucp = nullptr;
  check(ucp_init(&features, nullptr, &ucp));
  ucp_.reset(ucp);
  const ucp_worker_params_t defaults{};
  ucp_worker_h worker = nullptr;
  check(ucp_worker_create(ucp, &defaults, &worker));
  worker_.reset(worker);
}

void UcxWorker::register_arena(const Arena& arena, bool is_on_gpu) {
  if (regions_.contains(&arena)) return;
  ucp_context_attr_t abilities{.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
  ucp_context_query(ucp_.get(), &abilities);
  if (is_on_gpu && (abilities.memory_types & UCS_BIT(UCS_MEMORY_TYPE_CUDA)) == 0)
    throw InputError(R"(this UCX cannot use GPU memory; use a build with CUDA, another transport, )"
                     R"(or memory = "cuda-staged")");
  const ucp_mem_map_params_t memory{
      .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
      .address = arena.exposed().data(),
      .length = arena.exposed().size()};
  ucp_mem_h region = nullptr;
  if (const ucs_status_t status = ucp_mem_map(ucp_.get(), &memory, &region); status != UCS_OK)
    throw InputError("UCX cannot register {}: {}{}", format_size(memory.length),
                     ucs_status_string(status), locked_memory_advice());
  regions_[&arena].reset(region,
                         [ucp = ucp_.get()](ucp_mem_h mapped) { ucp_mem_unmap(ucp, mapped); });
}

std::vector<std::string> UcxWorker::connect(const ConnectionSetup& setup) {
  ucp_address_t* address = nullptr;
  std::size_t size = 0;
  if (const ucs_status_t status = ucp_worker_get_address(get(), &address, &size); status != UCS_OK)
    throw RunError("UCX has no address: {}", ucs_status_string(status));
  std::map<int, std::string> offers;
  for (const Channel& channel : setup.channels)
    offers[channel.peer].assign(reinterpret_cast<const char*>(address), size);
  ucp_worker_release_address(get(), address);

  std::set<std::string> transports;
  for (const auto& [peer, answer] : setup.exchange(offers))
    add_transports_of(by_peer_[{&setup.job, peer}] = endpoint_to(answer, setup.describe(peer)),
                      transports);
  flush(setup);
  setup.members.barrier([&] { progress(); });
  return {transports.begin(), transports.end()};
}

ucp_ep_h UcxWorker::endpoint_to(const std::string& address, const std::string& peer) {
  Endpoint& endpoint = by_address_.try_emplace(address, Endpoint{this, peer}).first->second;
  if (endpoint.handle != nullptr) return endpoint.handle;
  const auto on_failure = [](void* own, ucp_ep_h, ucs_status_t status) {
    const auto& failed = *static_cast<const Endpoint*>(own);
    failed.worker->fail(status, failed.peer);
  };
  ucp_ep_params_t wanted{.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                         .address = reinterpret_cast<const ucp_address_t*>(address.data()),
                         .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                         .err_handler = {on_failure, &endpoint}};
  if (detects_failures_)
    wanted.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
  if (const ucs_status_t status = ucp_ep_create(get(), &wanted, &endpoint.handle); status != UCS_OK)
    fail(status, peer);
  progress();
  return endpoint.handle;
}

/// Finishes the endpoints' set-up, which would time out if it were left until the job's turn.
void UcxWorker::flush(const ConnectionSetup& setup) {
  const ucp_request_param_t defaults{};
  ucs_status_ptr_t request = ucp_worker_flush_nbx(get(), &defaults);
  if (!UCS_PTR_IS_PTR(request)) return;
  const Time deadline = now() + setup.timeout;
  while (ucp_request_check_status(request) == UCS_INPROGRESS) {
    if (now() > deadline) fail(UCS_ERR_TIMED_OUT, "the other ranks of job " + setup.job.name);
    if (!progress()) nap();
  }
  ucp_request_free(request);
}

ucp_ep_h UcxWorker::endpoint(const ConnectionSetup& setup, int peer) const {
  return by_peer_.at({&setup.job, peer});
}

bool UcxWorker::progress() {
  const bool has_moved = ucp_worker_progress(get()) != 0;
  if (!failure_.empty()) throw RunError("{}", failure_);
  return has_moved;
}

void UcxWorker::fail(ucs_status_t status, const std::string& peer) {
  if (!failure_.empty()) return;
  failure_ = fmt::format("UCX's connection between {} and {} failed: {}; check whether {}",
                         context_.devices.nic.label(), peer, ucs_status_string(status),
                         status == UCS_ERR_UNREACHABLE
                             ? "`ucx_info -d` lists both NICs, and a route joins them"
                             : "that rank, its link or a link on the path is down");
}

}  // namespace crosstalk
