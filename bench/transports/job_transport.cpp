#include "bench/transports/job_transport.hpp"

#include "bench/transports/shm_transport.hpp"
#include "bench/transports/staged_transport.hpp"

namespace crosstalk {
namespace {

bool is_near(const TransportSetup& setup, const Channel& channel) {
  return shares_memory(setup.site, setup.job) && setup.is_on_this_host(channel.peer);
}

TransportSetup share_of(TransportSetup setup, bool near) {
  std::erase_if(setup.channels,
                [&](const Channel& channel) { return is_near(setup, channel) != near; });
  return setup;
}

std::unique_ptr<Transport> open_carried(const TransportSetup& setup, Carrier& carrier) {
  auto transport = carrier.open(setup);
  if (setup.job.carriage.memory != Memory::cuda_staged) return transport;
  return stage_through_host(std::move(transport), setup.arena, setup.channels);
}

class SplitTransport final : public Transport {
 public:
  SplitTransport(const TransportSetup& setup, Carrier* carrier)
      : near_setup_(share_of(setup, true)), far_setup_(share_of(setup, false)), near_(near_setup_) {
    far_setup_.doorbell = near_.doorbell();
    if (carrier != nullptr) far_ = open_carried(far_setup_, *carrier);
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
    route.transport->post({route.channel, message.step, message.range, message.lands_at});
  }

  std::span<const StepId> progress(Duration patience) override {
    if (!far_) return near_.progress(patience);
    ended_.clear();
    take(far_->progress(Duration::zero()));
    take(near_.progress(Duration::zero()));
    if (ended_.empty() && patience > Duration::zero())
      near_.while_idle([&] { take(far_->progress(patience)); });
    return ended_;
  }

  [[nodiscard]] std::vector<FlowRow> flows() const override {
    std::vector<FlowRow> rows = far_ ? far_->flows() : std::vector<FlowRow>{};
    for (const FlowRow& row : near_.flows()) rows.push_back(row);
    return rows;
  }

 private:
  struct Route {
    Transport* transport;
    int channel;
  };

  void take(std::span<const StepId> steps) {
    ended_.insert(ended_.end(), steps.begin(), steps.end());
  }

  TransportSetup near_setup_;
  TransportSetup far_setup_;
  ShmTransport near_;
  std::unique_ptr<Transport> far_;
  std::vector<Route> routes_;
  Steps ended_;
};

}  // namespace

bool shares_memory(const Site& site, const Job& job) {
  const std::string& transport = job.carriage.transport;
  // MPI and NCCL have shared memory of their own.
  return transport == "shm" ||
         (site.cluster.hosts.size() > 1 && transport != "mpi" && transport != "nccl");
}

bool needs_carrier(const Site& site, const Job& job) {
  return !shares_memory(site, job) ||
         !std::ranges::all_of(job.ranks, [&](int rank) { return site.shares_host_with(rank); });
}

std::unique_ptr<Transport> open_job_transport(const TransportSetup& setup, Carrier* carrier) {
  if (carrier != nullptr && share_of(setup, true).channels.empty())
    return open_carried(setup, *carrier);
  return std::make_unique<SplitTransport>(setup, carrier);
}

TransportSetup carriers_share(const TransportSetup& setup) { return share_of(setup, false); }

}  // namespace crosstalk
