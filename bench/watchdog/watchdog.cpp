#include "bench/watchdog/watchdog.hpp"

#include <unistd.h>

#include <csignal>
#include <utility>

#include "bench/bootstrap/rank_status.hpp"
#include "bench/host/deadline.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

constexpr Duration look_interval = 200ms;
constexpr Duration call_timeout = 800ms;

[[noreturn]] void leave() { ::_exit(static_cast<int>(ExitStatus::run_failed)); }

std::atomic<bool> is_told_to_end = false;

std::filesystem::file_time_type time_written(const std::filesystem::path& file) {
  std::error_code absent;
  return std::filesystem::last_write_time(file, absent);
}

/// False too where the file system is what hangs. `call` is then abandoned.
bool succeeds_in_time(const std::function<bool()>& call) {
  const auto result = std::make_shared<std::atomic<bool>>(false);
  try {
    call_within({2s}, "", [result, call] { *result = call(); });
  } catch (const CallTimeout&) {
    return false;
  }
  return *result;
}

RankNames names_in(const RankContext& context) {
  return {[&context](int rank) { return context.cluster.describe(rank); },
          [&context](int rank) {
            const Fabric* fabric = context.cluster.fabric.get();
            if (fabric == nullptr) return std::string();
            const Adjacency adjacency(*fabric);
            const auto cables = adjacency.all(context.cluster.nic_of_rank[rank]);
            return cables.size() == 1 ? fabric->link_name(cables.front().link) : "";
          }};
}

}  // namespace

Watchdog::Watchdog(const RankContext& context, std::filesystem::path states_file)
    : context_(context),
      states_file_(std::move(states_file)),
      states_written_(time_written(states_file_)),
      names_(names_in(context)),
      channel_(context, [this](Request request) { return answer(request); }) {
  // The first rank's address, and another host's, stand for all.
  const std::array others{0, (context.world.rank() + context.host.size()) % context.world.size()};
  context.world.barrier();
  const auto answers = channel_.call(others, Request::state, 5s);
  is_connected_ = context.world.min(std::ranges::count(answers, RankState::Answer::given,
                                                       &RankState::answer)) == std::ssize(others);
  if (!is_connected_) rank_status.longest_wait = 1h;
  rank_status.has_started = true;
  // Apart, since a wedged driver would stop whichever thread asks it.
  nic_ticker_.emplace(look_interval, [this] {
    watch_nic();
    return look_interval;
  });
  ticker_.emplace(look_interval, [this] {
    look();
    return look_interval;
  });
}

std::vector<Finding> Watchdog::notes() const {
  if (is_connected_) return {};
  return {{.code = codes::watchdog_alone,
           .severity = Severity::warning,
           .summary = "The ranks cannot reach each other over TCP, so a hang will end the run "
                      "without naming its cause.",
           .advice = "Name the management interface with --control-nic, and allow TCP between the "
                     "hosts on it."}};
}

void Watchdog::guard(const std::function<void()>& body) {
  try {
    body();
  } catch (const RunError& failure) {
    await_end(failure);
    throw;
  }
}

void Watchdog::await_end(const std::exception& failure) {
  rank_status.give_up(failure.what());
  std::this_thread::sleep_for(15s);  // another thread ends the process
}

Watchdog::LastWords::LastWords(Watchdog& watchdog, Save save)
    : watchdog_(watchdog),
      earlier_handler_(std::signal(SIGTERM, [](int /*signal*/) { is_told_to_end = true; })) {
  const std::scoped_lock lock(watchdog.last_words_mutex_);
  watchdog.last_words_ = std::move(save);
  watchdog.has_last_words_ = true;
}

Watchdog::LastWords::~LastWords() {
  watchdog_.has_last_words_ = false;
  std::ignore = std::signal(SIGTERM, earlier_handler_);
  const std::scoped_lock lock(watchdog_.last_words_mutex_);
  watchdog_.last_words_ = nullptr;
}

bool Watchdog::was_ended() const { return time_written(states_file_) != states_written_; }

std::vector<Flap> Watchdog::take_flaps() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(flaps_, {});
}

RankState Watchdog::answer(Request request) {
  if (request == Request::leave) leave();
  if (request == Request::alarm) is_alarmed_ = true;
  RankState state = rank_status.state();
  const std::scoped_lock lock(mutex_);
  state.nic_fault = nic_fault_;
  if (!nic_fault_.empty()) state.nic_fault_s = seconds(now() - nic_fault_began_);
  return state;
}

void Watchdog::watch_nic() {
  std::string fault = context_.devices.nic.fault_now();
  const std::scoped_lock lock(mutex_);
  if (nic_fault_.empty()) {
    nic_fault_began_ = now();
  } else if (fault.empty()) {
    flaps_.push_back({context_.world.rank(), nic_fault_began_, now() - nic_fault_began_});
    ++flap_count_;
  }
  nic_fault_ = std::move(fault);
}

bool Watchdog::next_rank_is_lost() {
  if (!is_connected_ || now() < next_heartbeat_) return false;
  const std::array next{(context_.world.rank() + 1) % context_.world.size()};
  const RankState::Answer heard = channel_.call(next, Request::state, call_timeout).front().answer;
  // Once a rank has died, a launcher leaves the others only a second or two.
  refusals_ = heard == RankState::Answer::refused ? refusals_ + 1 : 0;
  next_heartbeat_ = now() + (has_last_words_ && refusals_ > 0 ? 0s : 1s);
  if (heard == RankState::Answer::given) last_heard_ = now();
  return (has_last_words_ && refusals_ > 1) || now() - last_heard_ > rank_status.timeout();
}

void Watchdog::look() {
  if (is_told_to_end) rank_status.give_up("it was sent SIGTERM, as at a time limit");
  const RankState own = rank_status.state();
  const bool has_doubt =
      own.is_overdue || !own.failure.empty() || !own.stuck_call.empty() || next_rank_is_lost();
  if (has_doubt && (now() >= next_alarm_ || !own.failure.empty())) {
    raise_alarm();
    next_alarm_ = now() + std::max<Duration>(rank_status.timeout() / 4, 1s);
  }
  if (is_alarmed_.exchange(false)) inquire();
}

void Watchdog::raise_alarm() {
  constexpr std::size_t hosts_tried = 3;
  std::vector<int> leaders;
  const std::vector<int>& hosts = context_.cluster.host_of_rank;
  for (int rank = 0; is_connected_ && rank < context_.world.rank() && leaders.size() <= hosts_tried;
       ++rank)
    if (rank < 2 || hosts[rank] != hosts[rank - 1]) leaders.push_back(rank);
  for (const int& leader : leaders)
    if (channel_.call({&leader, 1}, Request::alarm, call_timeout).front().answer ==
        RankState::Answer::given)
      return;
  is_alarmed_ = true;
}

/// A rank that was merely busy gets a second call before it counts as silent.
std::vector<RankState> Watchdog::gather_states() {
  std::vector<RankState> states(context_.world.size());
  const auto has_answered = [&](int rank) {
    return states[rank].answer == RankState::Answer::given;
  };
  const auto call_directly = [&](const std::vector<int>& ranks) {
    std::vector<RankState> answers = channel_.call(ranks, Request::state, 2 * call_timeout);
    for (std::size_t i = 0; i < ranks.size(); ++i) states[ranks[i]] = std::move(answers[i]);
  };
  if (is_connected_) {
    const auto relayed = channel_.call_along_tree(call_timeout);
    std::vector<int> unheard;
    for (int rank = 0; rank < std::ssize(states); ++rank) {
      states[rank] = relayed[rank].value_or(RankState{RankState::Answer::unreachable});
      if (!has_answered(rank)) unheard.push_back(rank);
    }
    call_directly(unheard);
    // A refusal along the tree counts as no call: a long answer that was cut short looks like one.
    std::erase_if(unheard, [&](int rank) {
      return has_answered(rank) ||
             (relayed[rank] && relayed[rank]->answer != RankState::Answer::refused);
    });
    call_directly(unheard);
  }
  states[context_.world.rank()] = answer(Request::state);
  return states;
}

void Watchdog::inquire() {
  const std::vector<RankState> states = gather_states();
  const auto cause = diagnose(states, names_, rank_status.timeout());
  if (!cause) return;
  // A rank that wakes to find all others gone must not blame them.
  if (succeeds_in_time([this] { return was_ended(); })) leave();
  const bool is_saved =
      !states_file_.empty() &&
      succeeds_in_time([this, text = *cause + "\n\n" + list_states(states, names_)] {
        return write_system_file(states_file_, text);
      });
  fmt::print(
      stderr, "crosstalk: error: {}\n{}", *cause,
      is_saved ? fmt::format("crosstalk: each rank's last steps are in {}\n", states_file_.string())
               : "");
  if (const std::scoped_lock lock(last_words_mutex_); last_words_) {
    constexpr unsigned longest_save_s = 60;
    ::alarm(longest_save_s);  // the file system may be what hangs
    last_words_(*cause, ranks_at_fault(states));
  }
  // A launcher kills all at the first exit, and may lose what it has not yet passed on.
  std::this_thread::sleep_for(200ms);
  std::vector<int> ranks;
  for (int rank = 0; rank < context_.world.size(); ++rank)
    if (rank != context_.world.rank() && states[rank].answer == RankState::Answer::given)
      ranks.push_back(rank);
  if (is_connected_) std::ignore = channel_.call(ranks, Request::leave, 200ms);
  leave();
}

}  // namespace crosstalk
