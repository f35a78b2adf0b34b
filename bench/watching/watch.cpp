#include "bench/watching/watch.hpp"

#include <atomic>
#include <csignal>

#include "bench/bootstrap/control_nic.hpp"
#include "bench/bootstrap/rank_status.hpp"
#include "bench/setup/join_launch.hpp"
#include "bench/watching/reading_post.hpp"
#include "bench/watching/reading_queue.hpp"
#include "bench/watching/watch_setup.hpp"

namespace crosstalk {
namespace {

std::atomic<bool> is_watch_signalled = false;

void stop_watch_on_signals() {
  struct sigaction action {};
  action.sa_handler = [](int) { is_watch_signalled = true; };
  // A second signal ends it at once.
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
}

class WatchLoop {
 public:
  WatchLoop(const Communicator& world, WatchSetup& setup)
      : world_(world),
        timing_(setup.timing),
        own_(std::move(setup.counters.own), setup.counters.first_row, timing_.interval, origin_),
        switches_(std::move(setup.counters.switches), setup.counters.first_switch_row,
                  setup.counters.switch_interval, origin_),
        post_(world) {}

  void lead(WatchSession& session) {
    for (; !is_watch_signalled && now() - origin_ < timing_.length; rest()) {
      take_readings(session);
      session.tend(now() - origin_);
    }
    take_readings(session);
    session.stop(now() - origin_);
    post_.tell_to_stop();
  }

  void follow() {
    for (; !is_watch_signalled && !post_.is_told_to_stop(); rest())
      if (post_.can_send()) post_.send(own_.take());
  }

  /// Whether all ranks came. Only a rank that has a reason to end gives up on the others.
  bool meet() {
    constexpr Duration longest_wait = std::chrono::seconds(5);
    const Time began = now();
    MPI_Request all_came = MPI_REQUEST_NULL;
    for (; all_came == MPI_REQUEST_NULL || !has_ended(all_came);
         nap(std::chrono::milliseconds(5))) {
      if (world_.is_first()) std::ignore = post_.receive();
      if (all_came == MPI_REQUEST_NULL && post_.can_send()) MPI_Ibarrier(world_.comm(), &all_came);
      if ((world_.is_first() || is_watch_signalled) && now() - began > longest_wait) return false;
    }
    return true;
  }

 private:
  void take_readings(WatchSession& session) {
    for (const auto& batch : {own_.take(), switches_.take(), post_.receive()})
      for (const Readings& readings : batch) session.take(readings);
  }

  /// A launcher that passes on a signal kills a second later.
  void rest() const {
    std::this_thread::sleep_for(
        std::min<Duration>(timing_.interval / 4, std::chrono::milliseconds(250)));
  }

  const Communicator& world_;
  WatchTiming timing_;
  Time origin_ = now();
  ReadingQueue own_;
  ReadingQueue switches_;
  ReadingPost post_;
};

ExitStatus watch_as_rank(const Communicator& world, const WatchRequest& request,
                         const std::string& control_nic,
                         const std::function<ExitStatus()>& conclude) {
  WatchSetup setup = set_up_watch(world, request, control_nic);
  std::optional<WatchSession> session;
  stop_watch_on_signals();
  all_or_none(world, [&] {
    if (world.is_first())
      session.emplace(request.files, std::move(setup.header), setup.timing.span);
  });
  // A watch runs for days, and outlasts a host or a driver that hangs.
  rank_status.has_started = true;
  WatchLoop loop(world, setup);
  if (session)
    loop.lead(*session);
  else
    loop.follow();
  const bool all_came = loop.meet();
  ExitStatus status = ExitStatus::fine;
  if (session) {
    session->finish();
    status = conclude();
  }
  if (!all_came)
    throw RunError("{}", session ? "some ranks did not answer at the end; the record is whole"
                                 : "it was told to stop, and rank 0 was not");
  return static_cast<ExitStatus>(world.max(static_cast<int>(status)));
}

}  // namespace

ExitStatus run_watch(const WatchRequest& request, const std::function<ExitStatus()>& conclude) {
  const ControlNic control_nic = choose_control_nic(request.control_nic, false);
  ExitStatus concluded = ExitStatus::fine;
  const auto as_rank = [&](const Communicator& world) {
    require_one_launch(world, request.arguments, control_nic);
    concluded = watch_as_rank(world, request, control_nic.name, conclude);
  };
  const ExitStatus status = run_as_rank(as_rank, confine_mpi(control_nic));
  return status == ExitStatus::fine ? concluded : status;
}

}  // namespace crosstalk
