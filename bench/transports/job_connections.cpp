#include "bench/transports/job_connections.hpp"

#include "bench/transports/shm_connections.hpp"
#include "bench/transports/staged_connections.hpp"

namespace crosstalk {
namespace {

bool is_near(const ConnectionSetup& setup, const Channel& channel) {
  return shares_memory(setup.context, setup.job) && setup.is_on_this_host(channel.peer);
}

ConnectionSetup share_of(ConnectionSetup setup, bool near) {
  std::erase_if(setup.channels,
                [&](const Channel& channel) { return is_near(setup, channel) != near; });
  return setup;
}

std::unique_ptr<Connections> open_over(const ConnectionSetup& setup, Transport& transport) {
  auto connections = transport.open(setup);
  if (setup.job.transport.memory != Memory::cuda_staged) return connections;
  return stage_through_host(std::move(connections), setup.arena, setup.channels);
}

class SplitConnections final : public Connections {
 public:
  SplitConnections(const ConnectionSetup& setup, Transport* transport)
      : near_setup_(share_of(setup, true)), far_setup_(share_of(setup, false)), near_(near_setup_) {
    far_setup_.doorbell = near_.doorbell();
    if (transport != nullptr) far_ = open_over(far_setup_, *transport);
    if (far_setup_.channels.empty()) far_.reset();
    int near_count = 0;
    int far_count = 0;
    for (const Channel& channel : setup.channels)
      routes_.push_back(is_near(setup, channel) ? Route{&near_, near_count++}
                                                : Route{far_.get(), far_count++});
    ended_.reserve(routes_.size() * depth);
  }

  void post(const Post& message) override {
    const Route& route = routes_[message.channel];
    route.connections->post({route.channel, message.step, message.range, message.lands_at});
  }

  std::span<const StepId> progress(Duration poll_timeout) override {
    if (!far_) return near_.progress(poll_timeout);
    ended_.clear();
    take(far_->progress(Duration::zero()));
    take(near_.progress(Duration::zero()));
    if (ended_.empty() && poll_timeout > Duration::zero())
      near_.while_idle([&] { take(far_->progress(poll_timeout)); });
    return ended_;
  }

  [[nodiscard]] std::vector<FlowRow> flows() const override {
    std::vector<FlowRow> rows = far_ ? far_->flows() : std::vector<FlowRow>{};
    for (const FlowRow& row : near_.flows()) rows.push_back(row);
    return rows;
  }

 private:
  struct Route {
    Connections* connections;
    int channel;
  };

  void take(std::span<const StepId> steps) {
    ended_.insert(ended_.end(), steps.begin(), steps.end());
  }

  ConnectionSetup near_setup_;
  ConnectionSetup far_setup_;
  ShmConnections near_;
  std::unique_ptr<Connections> far_;
  std::vector<Route> routes_;
  Steps ended_;
};

}  // namespace

bool shares_memory(const RankContext& context, const Job& job) {
  const Protocol protocol = job.transport.traits.protocol;
  return protocol == Protocol::memory ||
         (context.cluster.hosts.size() > 1 && protocol != Protocol::library);
}

bool needs_transport(const RankContext& context, const Job& job) {
  return !shares_memory(context, job) ||
         !std::ranges::all_of(job.ranks, [&](int rank) { return context.shares_host_with(rank); });
}

std::unique_ptr<Connections> open_job_connections(const ConnectionSetup& setup,
                                                  Transport* transport) {
  if (transport != nullptr && share_of(setup, true).channels.empty())
    return open_over(setup, *transport);
  return std::make_unique<SplitConnections>(setup, transport);
}

ConnectionSetup off_host_part(const ConnectionSetup& setup) { return share_of(setup, false); }

}  // namespace crosstalk
