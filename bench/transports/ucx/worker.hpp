#pragma once

#include <ucp/api/ucp.h>

#include <map>
#include <memory>
#include <string>

#include "bench/transports/transport.hpp"

namespace crosstalk {

/// UCX's variables, without their UCX_ prefix.
using UcxSettings = std::map<std::string, std::string>;

/// What makes UCX use this rank's NIC and no other, in the job's classes.
UcxSettings ucx_settings_for(const RankContext& context, const TransportOptions& options);

/// A UCX context and its one worker, with the endpoints that it has made.
class UcxWorker {
 public:
  UcxWorker(const RankContext& context, const UcxSettings& settings);

  [[nodiscard]] ucp_worker_h get() const { return worker_.get(); }

  /// Registers what the arena exposes, unless that is done.
  void register_arena(const Arena& arena, bool is_on_gpu);
  /// Collective over the job. Makes an endpoint to each of its channels' peers, and gives the
  /// transports that UCX chose for them.
  std::vector<std::string> connect(const ConnectionSetup& setup);
  [[nodiscard]] ucp_ep_h endpoint(const ConnectionSetup& setup, int peer) const;

  /// Moves everything on, and fails if a connection has. False if nothing happened.
  bool progress();
  /// Notes a failure, from a callback, for `progress` to raise.
  void fail(ucs_status_t status, const std::string& peer);

 private:
  struct Endpoint {
    UcxWorker* worker = nullptr;
    std::string peer;
    ucp_ep_h handle = nullptr;
  };

  ucp_ep_h endpoint_to(const std::string& address, const std::string& peer);
  void flush(const ConnectionSetup& setup);

  const RankContext& context_;
  bool detects_failures_;
  std::unique_ptr<ucp_context, decltype(&ucp_cleanup)> ucp_{nullptr, ucp_cleanup};
  std::map<const Arena*, std::shared_ptr<ucp_mem>> regions_;
  std::map<std::string, Endpoint> by_address_;
  std::map<std::pair<const Job*, int>, ucp_ep_h> by_peer_;
  std::string failure_;
  std::unique_ptr<ucp_worker, decltype(&ucp_worker_destroy)> worker_{nullptr, ucp_worker_destroy};
};

}  // namespace crosstalk
