// The least that an MPI ping-pong of 8 bytes can cost. It prints a round trip's mean seconds.
#include <mpi.h>

#include <cstdint>
#include <iostream>

int main() {
  constexpr int warmup = 50'000;
  constexpr int timed = 200'000;
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::int64_t message = 0;
  double began = 0;
  for (int trip = -warmup; trip < timed; ++trip) {
    if (trip == 0) began = MPI_Wtime();
    if (rank == 0) MPI_Send(&message, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&message, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(&message, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  }
  if (rank == 0) std::cout << (MPI_Wtime() - began) / timed << '\n';
  MPI_Finalize();
}
