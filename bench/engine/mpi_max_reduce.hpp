#pragma once

#include "bench/bootstrap/communicator.hpp"
#include "bench/engine/async_max_reduce.hpp"

namespace crosstalk {

class MpiMaxReduce final : public AsyncMaxReduce {
 public:
  explicit MpiMaxReduce(const Communicator& group) : comm_(group.comm()) {}

  void cast(Votes votes) override {
    votes_ = votes;
    MPI_Iallreduce(MPI_IN_PLACE, votes_.data(), static_cast<int>(votes_.size()), MPI_INT64_T,
                   MPI_MAX, comm_, &request_);
  }

  std::optional<Votes> result() override {
    if (!has_ended(request_)) return std::nullopt;
    return votes_;
  }

 private:
  MPI_Comm comm_;
  MPI_Request request_ = MPI_REQUEST_NULL;
  Votes votes_{};
};

}  // namespace crosstalk
