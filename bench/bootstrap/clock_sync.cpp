#include "bench/bootstrap/clock_sync.hpp"

#include <sys/stat.h>

#include <climits>

namespace crosstalk {
namespace {

constexpr int round_trips = 16;

/// Ranks of one host share a clock, unless containers have given them time namespaces.
int time_namespace() {
  struct stat status {};
  return ::stat("/proc/self/ns/time", &status) == 0 ? static_cast<int>(status.st_ino & INT_MAX) : 0;
}

/// The server's time on the run's clock, and the bound on its error.
using Reply = std::array<std::int64_t, 2>;

Reply receive(const Communicator& group, int peer, bool is_timed) {
  Reply message{};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(message.data(), 2, MPI_INT64_T, peer, 0, group.comm(), &request);
  if (!is_timed) sleep_until_ended(request);
  while (!has_ended(request)) std::this_thread::yield();
  return message;
}

void send(const Communicator& group, int peer, Reply message) {
  MPI_Send(message.data(), 2, MPI_INT64_T, peer, 0, group.comm());
}

void serve(const Communicator& group, int client, const ClockReading& own) {
  for (int trip = 0; trip < round_trips; ++trip) {
    receive(group, client, trip > 0);
    send(group, client, {own.to_run(now()), own.error.count()});
  }
}

/// The server read its clock during the round trip, so the shortest trip bounds the error best.
ClockReading ask(const Communicator& group, int server) {
  ClockReading best{.error = Duration::max()};
  for (int trip = 0; trip < round_trips; ++trip) {
    const Time asked = now();
    send(group, server, {});
    const Reply reply = receive(group, server, trip > 0);
    const Duration half_trip = (now() - asked + Duration(1)) / 2;
    const Time middle = asked + half_trip;
    const Duration error = half_trip + Duration(reply[1]);
    if (error < best.error) best = {middle, Duration(reply[0]) - middle.time_since_epoch(), error};
  }
  return best;
}

}  // namespace

ClockSync::ClockSync(const Communicator& world, const Communicator& host)
    : same_clock_(host.split(time_namespace())),
      keepers_(world.split(same_clock_.is_first() ? 0 : 1)) {}

ClockReading ClockSync::read() const {
  ClockReading reading{now(), -epoch_.time_since_epoch()};
  if (same_clock_.is_first()) {
    // In each round, every keeper that knows the time tells one that does not.
    const int rank = keepers_.rank();
    for (int informed = 1; informed < keepers_.size(); informed *= 2) {
      if (rank < informed && rank + informed < keepers_.size())
        serve(keepers_, rank + informed, reading);
      else if (rank >= informed && rank < 2 * informed)
        reading = ask(keepers_, rank - informed);
    }
  }
  same_clock_.broadcast(reading);
  return reading;
}

}  // namespace crosstalk
