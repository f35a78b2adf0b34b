#include "bench/watching/reading_post.hpp"

namespace crosstalk {
namespace {

// Apart from the Communicator's own.
constexpr int readings_tag = 10;
constexpr int stop_watching_tag = 11;

}  // namespace

void ReadingPost::send(const std::vector<Readings>& readings) {
  if (readings.empty()) return;
  outgoing_ = to_wire(readings);
  // Synchronous, so that readings wait in their bounded queue when rank 0 is held up.
  MPI_Issend(outgoing_.data(), static_cast<int>(outgoing_.size()), MPI_BYTE, 0, readings_tag,
             world_.comm(), &sending_);
}

bool ReadingPost::is_told_to_stop() const {
  int has_come = 0;
  MPI_Iprobe(0, stop_watching_tag, world_.comm(), &has_come, MPI_STATUS_IGNORE);
  if (has_come != 0)
    MPI_Recv(nullptr, 0, MPI_BYTE, 0, stop_watching_tag, world_.comm(), MPI_STATUS_IGNORE);
  return has_come != 0;
}

std::vector<Readings> ReadingPost::receive() {
  // A probe that finds nothing makes MPI read its connections, so the next may find more.
  for (int misses = 0; misses < 2;) {
    int has_come = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, readings_tag, world_.comm(), &has_come, &status);
    misses = has_come != 0 ? 0 : misses + 1;
    if (has_come == 0) continue;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Arrival& arrival = arrivals_[status.MPI_SOURCE].emplace_back(Arrival{std::vector<char>(size)});
    MPI_Irecv(arrival.bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, readings_tag, world_.comm(),
              &arrival.request);
  }
  std::vector<Readings> readings;
  for (auto& [rank, arrivals] : arrivals_)
    for (; !arrivals.empty() && has_ended(arrivals.front().request); arrivals.pop_front()) {
      const std::vector<char>& bytes = arrivals.front().bytes;
      std::ranges::move(from_wire<std::vector<Readings>>({bytes.begin(), bytes.end()}),
                        std::back_inserter(readings));
    }
  return readings;
}

void ReadingPost::tell_to_stop() const {
  for (int rank = 1; rank < world_.size(); ++rank) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(nullptr, 0, MPI_BYTE, rank, stop_watching_tag, world_.comm(), &request);
    MPI_Request_free(&request);
  }
}

}  // namespace crosstalk
