#include "bench/transports/mpi/library_transfer.hpp"

#include "patterns/library.hpp"

namespace crosstalk {

LibraryTransfer::LibraryTransfer(const Job& job, const Communicator& members,
                                 std::span<std::byte> buffer)
    : collective_(job.pattern->collective),
      comm_(members.comm()),
      input_(buffer.data()),
      output_(buffer.data() + job.workload.size),
      words_(static_cast<int>(job.workload.size / library_word)),
      even_shard_(job.workload.size / members.size()) {
  const Bytes unit = job.pattern->reduces ? library_word : 1;
  shards_are_even_ = job.workload.size / unit % members.size() == 0;
  const Bytes own_size = library_shard(collective_, job.workload, members.rank()).size;
  for (int owner = 0; owner < members.size(); ++owner) {
    const Range shard = library_shard(collective_, job.workload, owner);
    shard_counts_.push_back(static_cast<int>(shard.size / unit));
    shard_offsets_.push_back(static_cast<int>(shard.offset / unit));
    own_counts_.push_back(static_cast<int>(own_size / unit));
    own_offsets_.push_back(static_cast<int>(own_size / unit * owner));
  }
}

void LibraryTransfer::begin(bool /*reduce*/) {
  const int count = even_shard_.count();
  MPI_Datatype type = even_shard_.type();
  switch (collective_) {
    case Collective::allreduce:
      MPI_Allreduce(input_, output_, words_, MPI_UINT32_T, MPI_SUM, comm_);
      break;
    case Collective::reduce_scatter:
      MPI_Reduce_scatter(input_, output_, shard_counts_.data(), MPI_UINT32_T, MPI_SUM, comm_);
      break;
    case Collective::allgather:
      if (shards_are_even_)
        MPI_Allgather(input_, count, type, output_, count, type, comm_);
      else
        MPI_Allgatherv(input_, own_counts_[0], MPI_BYTE, output_, shard_counts_.data(),
                       shard_offsets_.data(), MPI_BYTE, comm_);
      break;
    case Collective::alltoall:
      if (shards_are_even_)
        MPI_Alltoall(input_, count, type, output_, count, type, comm_);
      else
        MPI_Alltoallv(input_, shard_counts_.data(), shard_offsets_.data(), MPI_BYTE, output_,
                      own_counts_.data(), own_offsets_.data(), MPI_BYTE, comm_);
      break;
    case Collective::none:
      break;
  }
}

}  // namespace crosstalk
