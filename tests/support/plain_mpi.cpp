// An MPI program that knows nothing of Crosstalk: it prints its rank, its host and a sum.
#include <mpi.h>

#include <array>
#include <iostream>
#include <string>

int main() {
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  int length = 0;
  MPI_Get_processor_name(host.data(), &length);
  int sum = 0;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  std::cout << std::to_string(rank) + ' ' + host.data() + ' ' + std::to_string(sum) + '\n';
  MPI_Finalize();
}
