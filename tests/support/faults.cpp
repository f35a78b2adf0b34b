// Flips one bit in the first large message that a process receives over TCP or sends through MPI.
#include <dlfcn.h>
#include <mpi.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdlib>
#include <string_view>

namespace {

constexpr int large = 2048;

void flip_once(std::string_view call, void* data, long size) {
  static bool has_flipped = false;
  const char* wanted = std::getenv("FLIP_IN");
  if (has_flipped || size < large || wanted == nullptr || call != wanted) return;
  static_cast<unsigned char*>(data)[size / 2] ^= 0x10U;
  has_flipped = true;
}

}  // namespace

extern "C" ssize_t recv(int socket, void* data, size_t size, int flags) {
  static const auto real = reinterpret_cast<decltype(&recv)>(::dlsym(RTLD_NEXT, "recv"));
  const ssize_t got = real(socket, data, size, flags);
  flip_once("recv", data, got);
  return got;
}

extern "C" int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                         MPI_Comm comm, MPI_Request* request) {
  flip_once("MPI_Isend", const_cast<void*>(buf), count);
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

extern "C" int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype,
                             MPI_Op op, MPI_Comm comm) {
  const int result = PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
  flip_once("MPI_Allreduce", recvbuf, count);
  return result;
}
