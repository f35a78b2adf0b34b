#include "bench/paths/pair_load.hpp"

#include "bench/plain_bytes.hpp"
#include "bench/time.hpp"
#include "bench/transports/job_connections.hpp"
#include "bench/transports/pieces.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

constexpr int in_flight = 8;
constexpr int pings = 32;

/// At most a millisecond of the link, so that a window has many.
Bytes message_size(const RankContext& context) {
  const double bytes = context.cluster.link_rate.value_or(Rate{1e9}).bytes_per_second() * 1e-3;
  return std::clamp(static_cast<Bytes>(bytes), 16 * kibibyte, load_buffer_size / 2);
}

/// This rank's end of a pair's traffic. A step's number is its channel's.
struct Line {
  std::size_t pair = 0;
  bool is_source = false;
  std::int64_t posted = 0;
  std::int64_t ended = 0;
  std::int64_t limit = INT64_MAX;
  Time began;  ///< the last ping, or the window's first arrival
  Time last;
  std::int64_t arrivals = 0;  ///< in the window
  Duration shortest = Duration::max();
};

class Load {
 public:
  Load(const ProbeEndpoint& own, const LoadPlan& plan, std::span<const RankPair> pairs,
       const EntropyIndices& entropy_indices)
      : plan_(plan),
        job_(*own.job),
        size_(is_ping() ? 8 : message_size(own.context)),
        setup_{own.context, *own.membership->members, job_, *own.membership->arena, {}, own.entropy,
               own.timeout, &entropy_indices} {
    // The slowest of a pair's paths should show.
    if (job_.transport.paths == Paths::spray) job_.transport.paths = Paths::disjoint;
    // Its messages must end in order, which they do when each is shared by all the queue pairs.
    job_.transport.qps = static_cast<int>(std::clamp<Bytes>(
        size_ / job_.transport.flows / Pieces::smallest_share, 1, job_.transport.qps));
    const int rank = own.context.world.rank();
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
      const bool is_source = pairs[pair].source == rank;
      if (!is_source && pairs[pair].destination != rank) continue;
      const int peer = is_source ? pairs[pair].destination : pairs[pair].source;
      for (int way = 0; way < (is_ping() ? 2 : 1); ++way) {
        setup_.channels.push_back(
            {static_cast<int>(std::ranges::find(job_.ranks, peer) - job_.ranks.begin()),
             is_source == (way == 0), std::vector(std::size_t{4} * in_flight, size_)});
        lines_.push_back({pair, is_source});
      }
    }
    attempt([&] { connections_ = open_job_connections(setup_, own.membership->transport); });
  }

  void run() {
    opens_ = now() + plan_.warmup;
    closes_ = opens_ + plan_.window;
    attempt([&] {
      for (int channel = 0; channel < std::ssize(lines_); ++channel) begin(channel);
    });
    while (now() < closes_ && !has_failed_ && !has_ended()) serve();
  }

  void serve() {
    const Duration poll_timeout = setup_.context.may_spin() ? 0ms : 1ms;
    attempt([&] {
      for (const StepId channel : connections_->progress(poll_timeout))
        end(static_cast<int>(channel));
    });
  }

  /// A library's requests cannot be abandoned, as a connection of our own can.
  void drain() {
    if (job_.transport.name != "mpi" || is_ping()) return;
    std::map<int, std::string> counts;
    for (const bool outgoing : {false, true})
      for (std::size_t channel = 0; channel < lines_.size(); ++channel)
        if (setup_.channels[channel].outgoing == outgoing)
          counts[setup_.channels[channel].peer] += packed(lines_[channel].posted);
    const auto theirs = setup_.members.exchange(counts);
    for (int channel = 0; channel < std::ssize(lines_); ++channel) {
      const std::string& text = theirs.at(setup_.channels[channel].peer);
      const std::size_t index =
          setup_.channels[channel].outgoing ? 0 : text.size() / sizeof(std::int64_t) - 1;
      lines_[channel].limit = std::max(lines_[channel].posted, unpacked<std::int64_t>(text, index));
    }
    while (!has_ended()) serve();
  }

  void read(PairReadings& readings) const {
    for (const Line& line : lines_)
      if (line.shortest != Duration::max() && !has_failed_)
        readings[line.pair] = seconds(line.shortest) / 2;
      else if (line.arrivals > 0 && !has_failed_)
        readings[line.pair] = rate_of(line);
  }

 private:
  [[nodiscard]] bool is_ping() const { return plan_.kind == LoadPlan::Kind::ping; }
  [[nodiscard]] bool has_ended() const {
    return std::ranges::all_of(lines_, [](const Line& line) { return line.ended == line.limit; });
  }

  /// From the first arrival to the last, unless the stream stalled at either edge of the window.
  [[nodiscard]] double rate_of(const Line& line) const {
    const bool is_steady = 2 * (line.last - line.began) > plan_.window;
    return static_cast<double>(size_ * (line.arrivals - (is_steady ? 1 : 0))) /
           seconds(is_steady ? line.last - line.began : plan_.window);
  }

  template <class Step>
  void attempt(Step step) {
    try {
      if (!has_failed_) step();
    } catch (const Error&) {
      has_failed_ = true;
    }
  }

  void post(int channel) {
    Line& line = lines_[channel];
    if (line.posted == line.limit) return;
    ++line.posted;
    const Bytes offset = setup_.channels[channel].outgoing ? 0 : size_;
    connections_->post({channel, static_cast<StepId>(channel), {offset, size_}, size_});
  }

  void begin(int channel) {
    Line& line = lines_[channel];
    if (!is_ping()) {
      for (int i = 0; i < in_flight; ++i) post(channel);
      return;
    }
    line.limit = pings;
    line.began = now();
    if (line.is_source || !setup_.channels[channel].outgoing) post(channel);
  }

  void end(int channel) {
    Line& line = lines_[channel];
    const Time time = now();
    ++line.ended;
    if (is_ping()) {
      if (setup_.channels[channel].outgoing) return;
      if (line.is_source)
        line.shortest = std::min(line.shortest, time - std::exchange(line.began, time));
      post(channel ^ 1);
    } else if (!line.is_source && time >= opens_ && time <= closes_) {
      if (line.arrivals++ == 0) line.began = time;
      line.last = time;
    }
    post(channel);
  }

  const LoadPlan& plan_;
  Job job_;
  Bytes size_;
  ConnectionSetup setup_;
  std::vector<Line> lines_;
  std::unique_ptr<Connections> connections_;
  Time opens_;
  Time closes_;
  bool has_failed_ = false;
};

}  // namespace

PairReadings load_pairs(const ProbeEndpoint& own, const LoadPlan& plan,
                        std::span<const RankPair> pairs, const EntropyIndices& entropy_indices) {
  const Communicator& world = own.context.world;
  std::optional<Load> load;
  if (own.job != nullptr) load.emplace(own, plan, pairs, entropy_indices);
  world.barrier();
  PairReadings readings(pairs.size());
  if (load) {
    load->run();
    load->read(readings);
    // Every stream goes on until all are measured, and none closes while another is still served.
    world.barrier([&] { load->serve(); });
    load->drain();
  } else {
    world.barrier();
  }
  world.barrier();
  load.reset();
  world.sum(readings);
  return readings;
}

}  // namespace crosstalk
