#include "bench/host/rdma_rules.hpp"
#include "bench/time.hpp"
#include "bench/transports/library_steering.hpp"
#include "bench/transports/pieces.hpp"
#include "bench/transports/transport.hpp"
#include "bench/transports/ucx/worker.hpp"

namespace crosstalk {
namespace {

class UcxConnections final : public Connections {
 public:
  UcxConnections(const ConnectionSetup& setup, std::shared_ptr<UcxWorker> worker,
                 std::vector<FlowRow> flows)
      : setup_(setup),
        flows_(std::move(flows)),
        buffer_(setup.arena.exposed().data()),
        pieces_(setup.channels.size(), 1),
        requests_(setup.channels.size() * depth),
        posted_(setup.channels.size()),
        worker_(std::move(worker)) {
    for (const Channel& channel : setup.channels)
      endpoints_.push_back(worker_->endpoint(setup, channel.peer));
  }

  void post(const Post& message) override {
    pieces_.cut(message, [&](int, Range range, Pieces::Whole& whole) {
      const Channel& channel = setup_.channels[message.channel];
      Request& request = requests_[message.channel * depth + posted_[message.channel]++ % depth];
      request = {this, &whole, channel.peer};
      ucs_status_ptr_t pending = channel.outgoing
                                     ? send(endpoints_[message.channel], range, request)
                                     : receive(range, request);
      if (!UCS_PTR_IS_PTR(pending)) end(request, UCS_PTR_STATUS(pending));
    });
  }

  std::span<const StepId> progress(Duration poll_timeout) override {
    if (!worker_->progress() && !pieces_.any_ended() && poll_timeout > Duration::zero()) nap();
    return pieces_.take_ended();
  }

  [[nodiscard]] std::vector<FlowRow> flows() const override { return flows_; }

 private:
  struct Request {
    UcxConnections* connections = nullptr;
    Pieces::Whole* message = nullptr;
    int peer = 0;
  };

  static ucp_request_param_t options_for(Request& request) {
    return {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
            .user_data = &request};
  }

  static void on_end(void* pending, ucs_status_t status, void* own) {
    const auto& request = *static_cast<const Request*>(own);
    request.connections->end(request, status);
    ucp_request_free(pending);
  }

  /// The tag is the sender's rank.
  ucs_status_ptr_t send(ucp_ep_h endpoint, Range range, Request& request) const {
    ucp_request_param_t options = options_for(request);
    options.cb.send = on_end;
    return ucp_tag_send_nbx(endpoint, buffer_ + range.offset, range.size,
                            setup_.context.world.rank(), &options);
  }

  ucs_status_ptr_t receive(Range range, Request& request) const {
    ucp_request_param_t options = options_for(request);
    options.op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
    options.cb.recv = [](void* pending, ucs_status_t status, const ucp_tag_recv_info_t*,
                         void* own) { on_end(pending, status, own); };
    return ucp_tag_recv_nbx(worker_->get(), buffer_ + range.offset, range.size,
                            setup_.job.ranks[request.peer], ~ucp_tag_t{0}, &options);
  }

  void end(const Request& request, ucs_status_t status) {
    if (status == UCS_OK)
      pieces_.end_piece(*request.message);
    else
      worker_->fail(status, setup_.describe(request.peer));
  }

  const ConnectionSetup& setup_;
  std::vector<FlowRow> flows_;
  std::byte* buffer_;
  Pieces pieces_;
  std::vector<Request> requests_;
  std::vector<std::size_t> posted_;  ///< messages so far, for each channel
  std::vector<ucp_ep_h> endpoints_;
  std::shared_ptr<UcxWorker> worker_;  ///< last, since ending it may end requests
};

class UcxTransport final : public Transport {
 public:
  explicit UcxTransport(const RankContext& context) : context_(context) {}

  void prepare(const Job& job, Arena& arena) override {
    const bool is_on_gpu = job.transport.memory == Memory::cuda;
    if (context_.devices.nic.rdma) require_lockable(is_on_gpu ? 0 : arena.exposed().size());
    if (job.transport.steers_library()) prepare_library_steering(context_, job);
    worker_for(job)->register_arena(arena, is_on_gpu);
  }

  std::vector<std::string> introduce(const ConnectionSetup& setup) override {
    return worker_for(setup.job)->connect(setup);
  }

  std::unique_ptr<Connections> open(const ConnectionSetup& setup) override {
    if (setup.job.transport.steers_library()) return open_steered(setup);
    std::vector<FlowRow> flows = setup.single_flows();
    if (context_.devices.nic.rdma)
      for (FlowRow& row : flows) row.through_nic = context_.is_across_cable(row.destination);
    return std::make_unique<UcxConnections>(setup, worker_for(setup.job), std::move(flows));
  }

 private:
  /// A QP keeps the path that it was connected with, so each choice takes a new worker.
  std::unique_ptr<Connections> open_steered(const ConnectionSetup& setup) {
    const TransportOptions& options = setup.job.transport;
    const auto worker = std::make_shared<UcxWorker>(context_, ucx_settings_for(context_, options));
    worker->register_arena(setup.arena, options.memory == Memory::cuda);
    return std::make_unique<UcxConnections>(
        setup, worker, connect_steered(setup, "check that UCX_TLS allows rc, and not dc", [&] {
          worker->connect(setup);
        }));
  }

  /// A class is a setting of the whole worker, so each has its own.
  const std::shared_ptr<UcxWorker>& worker_for(const Job& job) {
    const UcxSettings settings = ucx_settings_for(context_, job.transport);
    std::shared_ptr<UcxWorker>& worker = workers_[settings];
    if (!worker) worker = std::make_shared<UcxWorker>(context_, settings);
    return worker;
  }

  const RankContext& context_;
  std::map<UcxSettings, std::shared_ptr<UcxWorker>> workers_;
};

}  // namespace

/// Tagged messages through UCP, held to the rank's NIC. UCX chooses the protocol.
std::unique_ptr<Transport> make_ucx_transport(const RankContext& context) {
  return std::make_unique<UcxTransport>(context);
}

}  // namespace crosstalk
