// An MPI program that knows nothing of Crosstalk: it prints its rank, its host and a sum.
// With an argument, the sum is made by one-sided calls, as GPCNeT's tests are.
#include <mpi.h>

#include <array>
#include <iostream>
#include <string>

namespace {

int sum_in_window(int own) {
  int* cell = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD,
                   static_cast<void*>(&cell), &window);
  *cell = 0;
  MPI_Win_fence(0, window);
  MPI_Accumulate(&own, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(0, window);
  int sum = 0;
  MPI_Get(&sum, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  return sum;
}

}  // namespace

int main(int argc, char** /*argv*/) {
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  int length = 0;
  MPI_Get_processor_name(host.data(), &length);
  int sum = 0;
  if (argc > 1)
    sum = sum_in_window(rank);
  else
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  std::cout << std::to_string(rank) + ' ' + host.data() + ' ' + std::to_string(sum) + '\n';
  MPI_Finalize();
}
