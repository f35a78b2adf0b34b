#include "bench/bootstrap/start_watch.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <utility>

#include "bench/bootstrap/rank_status.hpp"
#include "core/blocking_call.hpp"
#include "core/files.hpp"

namespace crosstalk {
namespace {

constexpr Duration longest_start = std::chrono::minutes(10);
constexpr Duration longest_meeting = std::chrono::minutes(2);
constexpr Duration usual_meeting = std::chrono::seconds(10);
/// So that the first rank speaks for all, if it can.
constexpr Duration others_delay = std::chrono::seconds(5);

std::string words_if_ended;

void advise_and_end(int signal) {
  std::ignore = ::write(STDERR_FILENO, words_if_ended.data(), words_if_ended.size());
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

[[noreturn]] void give_up_starting(const std::string& cause) {
  fmt::print(stderr, "crosstalk: error: {}\n", cause);
  ::_exit(static_cast<int>(ExitStatus::run_failed));
}

}  // namespace

StartWatch::StartWatch(const MpiStart& start) : advice_(start.advice) {
  // Only Open MPI's mpirun leaves variables behind. The first rank is on its own host, if any is.
  if (start.advises_if_ended && environment_value("OMPI_COMM_WORLD_RANK") == "0" &&
      environment_value("OMPI_COMM_WORLD_LOCAL_SIZE") !=
          environment_value("OMPI_COMM_WORLD_SIZE")) {
    words_if_ended =
        fmt::format("crosstalk: error: the launch was ended as MPI started; {}\n", advice_);
    earlier_handler_ = std::signal(SIGTERM, advise_and_end);
    has_handler_ = true;
  }
  ticker_.emplace(Duration::zero(), [this] { return look(); });
}

StartWatch::~StartWatch() { ranks_have_met(); }

void StartWatch::mpi_has_started(int rank) {
  is_first_ = rank == 0;
  unheard_since_ = now();
}

void StartWatch::ranks_have_met() {
  unheard_since_ = Time();
  if (std::exchange(has_handler_, false)) std::ignore = std::signal(SIGTERM, earlier_handler_);
}

Duration StartWatch::look() {
  if (rank_status.has_started) return std::chrono::hours(24);
  if (const auto call = BlockingCall::overdue(longest_meeting))
    give_up_starting(fmt::format("a rank on {} has been stuck in {} for {}; check `dmesg` there",
                                 host_name(), call->what,
                                 format_seconds(seconds(now() - call->began))));
  const Time since = unheard_since_;
  const Duration unheard = since == Time() ? Duration::zero() : now() - since;
  const Duration delay = is_first_ ? Duration::zero() : others_delay;
  const auto silence = [&](Duration length) {
    return fmt::format("MPI's first messages have not all reached {} in {}; {}", host_name(),
                       format_seconds(seconds(length)), advice_);
  };
  if (is_first_ && unheard > usual_meeting && !std::exchange(has_warned_, true))
    fmt::print(stderr, "crosstalk: warning: {}\n", silence(usual_meeting));
  if (unheard > longest_meeting + delay) give_up_starting(silence(longest_meeting));
  if (now() - begun_ > longest_start + delay)
    give_up_starting(
        fmt::format("the ranks have not all started in {}, seen from {}; a host is down, or MPI's "
                    "own messages are being lost; {}",
                    format_seconds(seconds(longest_start)), host_name(), advice_));
  return std::chrono::seconds(1);
}

}  // namespace crosstalk
