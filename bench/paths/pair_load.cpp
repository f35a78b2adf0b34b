#include "bench/paths/pair_load.hpp"

#include <algorithm>

#include "bench/time.hpp"
#include "bench/transports/job_connections.hpp"
#include "bench/transports/pieces.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "probing/stream_meter.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

constexpr int in_flight = 8;
constexpr int pings = 32;

/// At most a millisecond of the link, so that a window has many.
Bytes message_size(const RankContext& context) {
  const double bytes = context.cluster.link_rate.value_or(Rate{1e9}).bytes_per_second() * 1e-3;
  return std::clamp(static_cast<Bytes>(bytes), 16 * kibibyte, probe_buffer_size / 2);
}

/// For how long this thread has been ready to run and had no core. 0 where the kernel does not say.
Duration time_waited_for_cpu() {
  const std::string text = read_system_file("/proc/thread-self/schedstat").value_or("");
  const auto figures = words(text);
  return Duration(figures.size() > 1 ? to_integer(figures[1]).value_or(0) : 0);
}

/// This rank's end of a pair's traffic. A step's number is its channel's.
struct Line {
  std::size_t pair = 0;
  bool is_source = false;
  StreamMeter meter;
  std::int64_t posted = 0;
  std::int64_t ended = 0;
  std::int64_t limit = INT64_MAX;
  Time began;  ///< the last ping
  Duration shortest = Duration::max();
};

/// By the index of the pair.
using OwnReadings = std::map<std::size_t, Reading<double>>;

class Load {
 public:
  Load(const RankContext& context, const ProbeEndpoint& own, const LoadPlan& plan)
      : plan_(plan),
        job_(*own.job),
        size_(is_ping() ? plan.ping_size : message_size(context)),
        setup_{context,     *own.membership->members, job_, *own.membership->arena, {}, own.entropy,
               own.timeout, &plan.entropy_indices} {
    const std::vector<RankPair>& pairs = plan.pairs;
    // The slowest of a pair's paths should show.
    if (job_.transport.paths == Paths::spray) job_.transport.paths = Paths::disjoint;
    // Its messages must end in order, which they do when each is shared by all the queue pairs.
    job_.transport.qps = static_cast<int>(std::clamp<Bytes>(
        size_ / job_.transport.flows / Pieces::smallest_share, 1, job_.transport.qps));
    const int rank = context.world.rank();
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
      const bool is_source = pairs[pair].source == rank;
      if (!is_source && pairs[pair].destination != rank) continue;
      const int peer = is_source ? pairs[pair].destination : pairs[pair].source;
      for (int way = 0; way < (is_ping() ? 2 : 1); ++way) {
        setup_.channels.push_back(
            {static_cast<int>(std::ranges::find(job_.ranks, peer) - job_.ranks.begin()),
             is_source == (way == 0), std::vector(std::size_t{4} * in_flight, size_)});
        lines_.push_back({pair, is_source, StreamMeter(plan.timing.window)});
      }
    }
    attempt([&] { connections_ = open_job_connections(setup_, own.membership->transport); });
  }

  void run() {
    const Duration had_waited = time_waited_for_cpu();
    opens_ = now() + plan_.timing.warmup;
    closes_ = opens_ + plan_.timing.window;
    attempt([&] {
      for (int channel = 0; channel < std::ssize(lines_); ++channel) begin(channel);
    });
    while (now() < closes_ && !failure_ && !has_ended()) serve();
    cpu_wait_ = seconds(time_waited_for_cpu() - had_waited) /
                seconds(plan_.timing.warmup + plan_.timing.window);
    // A NIC's retries take nearly all of a ping's window, and only its error names the cause.
    while (now() < closes_ + plan_.timing.window && !failure_ && awaits_retries()) serve();
  }

  void serve() {
    attempt([&] {
      for (const StepId channel : connections_->progress(poll_timeout_))
        end(static_cast<int>(channel));
    });
  }

  /// A library's requests cannot be abandoned, as a connection of our own can.
  void drain() {
    if (!job_.transport.traits.must_drain || is_ping()) return;
    std::map<int, std::map<bool, std::int64_t>> posted;  // by peer, and whether outgoing
    for (std::size_t channel = 0; channel < lines_.size(); ++channel)
      posted[setup_.channels[channel].peer][setup_.channels[channel].outgoing] =
          lines_[channel].posted;
    const auto theirs = setup_.members.exchange(posted);
    for (std::size_t index = 0; index < lines_.size(); ++index) {
      const Channel& channel = setup_.channels[index];
      lines_[index].limit =
          std::max(lines_[index].posted, theirs.at(channel.peer).at(!channel.outgoing));
    }
    while (!has_ended() && !failure_) serve();
  }

  /// The pairs that this rank has measured, or else has failed on.
  [[nodiscard]] OwnReadings read() const {
    OwnReadings readings;
    for (const Line& line : lines_)
      if (failure_)
        readings[line.pair] = Reading<double>::failed(*failure_);
      else if (line.shortest != Duration::max())
        readings[line.pair] = {seconds(line.shortest) / 2};
      else if (const auto rate = line.meter.messages_per_second())
        readings[line.pair] = {*rate * static_cast<double>(size_)};
    return readings;
  }

  [[nodiscard]] StreamSigns signs() const {
    return {connections_ ? connections_->retransmits() : std::nullopt, cpu_wait_};
  }

 private:
  [[nodiscard]] bool is_ping() const { return plan_.kind == LoadPlan::Kind::ping; }
  [[nodiscard]] bool has_ended() const {
    return std::ranges::all_of(lines_, [](const Line& line) { return line.ended == line.limit; });
  }

  [[nodiscard]] bool awaits_retries() const {
    return is_ping() && job_.transport.traits.owns_queue_pairs() &&
           std::ranges::any_of(lines_, [](const Line& line) {
             return line.is_source && line.posted > 0 && line.ended == 0;
           });
  }

  template <class Step>
  void attempt(Step step) {
    try {
      if (!failure_) step();
    } catch (const Error& error) {
      failure_ = error.what();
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
    } else if (!line.is_source) {
      line.meter.count_message(time - opens_);
    }
    post(channel);
  }

  const LoadPlan& plan_;
  Job job_;
  Bytes size_;
  ConnectionSetup setup_;
  Duration poll_timeout_ = setup_.context.devices.may_spin() ? 0ms : 1ms;
  std::vector<Line> lines_;
  std::unique_ptr<Connections> connections_;
  Time opens_;
  Time closes_;
  double cpu_wait_ = 0;
  std::optional<std::string> failure_;
};

/// A measurement outweighs a failure at the other end, and the sender's failure the receiver's,
/// which is usually only its echo.
std::vector<Reading<double>> merge_readings(const LoadPlan& plan,
                                            const std::vector<OwnReadings>& by_rank) {
  const auto silence = Reading<double>::failed(fmt::format(
      "{} in {}", plan.kind == LoadPlan::Kind::ping ? "no reply came" : "no data arrived",
      format_seconds(seconds(plan.timing.window))));
  std::vector<Reading<double>> readings(plan.pairs.size(), silence);
  for (std::size_t pair = 0; pair < plan.pairs.size(); ++pair)
    for (const int rank : {plan.pairs[pair].destination, plan.pairs[pair].source})
      if (!readings[pair].value && by_rank[rank].contains(pair))
        readings[pair] = by_rank[rank].at(pair);
  return readings;
}

}  // namespace

LoadReadings load_pairs(const RankContext& context, const ProbeEndpoint& own,
                        const LoadPlan& plan) {
  const Communicator& world = context.world;
  const auto read_resends = [&] {
    const bool sends = std::ranges::count(plan.pairs, world.rank(), &RankPair::source) > 0;
    return sends && own.read_resends && plan.kind == LoadPlan::Kind::stream ? own.read_resends()
                                                                            : std::nullopt;
  };
  std::optional<Load> load;
  if (own.job != nullptr) load.emplace(context, own, plan);
  const auto resent_before = read_resends();
  world.barrier();
  OwnReadings readings;
  StreamSigns signs;
  if (load) {
    load->run();
    readings = load->read();
    // Every stream goes on until all are measured, and none closes while another is still served.
    world.barrier([&] { load->serve(); });
    // Before any connection closes, which makes its peer time out.
    signs = load->signs();
    if (const auto resent = read_resends(); resent && resent_before && resent >= resent_before)
      signs.resends = *resent - *resent_before;
    load->drain();
  } else {
    world.barrier();
  }
  world.barrier();
  load.reset();
  const std::vector<OwnReadings> by_rank = world.gather(readings);
  const std::vector<StreamSigns> seen = world.gather(signs);
  if (!world.is_first()) return {};
  LoadReadings loaded{merge_readings(plan, by_rank)};
  for (const auto& [source, destination] : plan.pairs)
    loaded.signs.push_back(
        {seen[source].resends, std::max(seen[source].cpu_wait, seen[destination].cpu_wait)});
  return loaded;
}

}  // namespace crosstalk
