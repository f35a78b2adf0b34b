// The least that an MPI ping-pong of 8 bytes can cost. It prints a round trip's mean seconds. With
// any argument it also does what a harness must: it times each trip, and uses calls that return.
#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <vector>

namespace {

void blocking_trip(int rank, std::int64_t& message) {
  if (rank == 0) MPI_Send(&message, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(&message, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(&message, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

void polled_trip(int rank, std::int64_t& message) {
  for (const bool sends : {rank == 0, rank == 1}) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (sends)
      MPI_Isend(&message, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &request);
    else
      MPI_Irecv(&message, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &request);
    for (int ended = 0; ended == 0;) MPI_Test(&request, &ended, MPI_STATUS_IGNORE);
  }
}

}  // namespace

int main(int count, char** /*words*/) {
  constexpr int warmup = 50'000;
  constexpr int timed = 200'000;
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::vector<std::chrono::steady_clock::time_point> ends(warmup + timed);
  std::int64_t message = 0;
  double began = 0;
  for (int trip = -warmup; trip < timed; ++trip) {
    if (trip == 0) began = MPI_Wtime();
    (count > 1 ? polled_trip : blocking_trip)(rank, message);
    if (count > 1) ends[warmup + trip] = std::chrono::steady_clock::now();
  }
  if (rank == 0) std::cout << (MPI_Wtime() - began) / timed << '\n';
  MPI_Finalize();
}
