#pragma once

#include <span>
#include <vector>

#include "bench/bootstrap/communicator.hpp"
#include "bench/transports/mpi/block_type.hpp"
#include "bench/transports/transfer.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

/// Runs the MPI library's own collective. The call blocks, as it does in applications: libraries
/// use other, often slower, algorithms for the non-blocking forms.
class LibraryTransfer final : public Transfer {
 public:
  LibraryTransfer(const Job& job, const Communicator& members, std::span<std::byte> buffer);

  void begin(bool reduce) override;
  bool advance(Duration /*poll_timeout*/) override { return true; }

 private:
  Collective collective_;
  MPI_Comm comm_;
  std::byte* input_;
  std::byte* output_;
  int words_;
  bool shards_are_even_;
  BlockType even_shard_;
  // Counts are in words for a reduction, and otherwise in bytes.
  std::vector<int> shard_counts_;
  std::vector<int> shard_offsets_;
  std::vector<int> own_counts_;
  std::vector<int> own_offsets_;
};

}  // namespace crosstalk
