#pragma once

#include <mpi.h>

#include <array>

#include "core/units.hpp"

namespace crosstalk {

/// Any number of bytes as a count and a datatype, although MPI 3 counts in `int`.
class BlockType {
 public:
  explicit BlockType(Bytes size) : count_(static_cast<int>(size)) {
    if (size <= largest_plain) return;
    MPI_Datatype large = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(static_cast<int>(largest_plain), MPI_BYTE, &large);
    const Bytes rest = size % largest_plain;
    const std::array counts{static_cast<int>(size / largest_plain), static_cast<int>(rest)};
    const std::array offsets{MPI_Aint{0}, static_cast<MPI_Aint>(size - rest)};
    const std::array<MPI_Datatype, 2> types{large, MPI_BYTE};
    MPI_Type_create_struct(2, counts.data(), offsets.data(), types.data(), &type_);
    MPI_Type_commit(&type_);
    MPI_Type_free(&large);
    count_ = 1;
  }
  BlockType(const BlockType&) = delete;
  BlockType& operator=(const BlockType&) = delete;
  ~BlockType() {
    if (type_ != MPI_BYTE) MPI_Type_free(&type_);
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] MPI_Datatype type() const { return type_; }

  static constexpr Bytes largest_plain = gibibyte;

 private:
  int count_;
  MPI_Datatype type_ = MPI_BYTE;
};

}  // namespace crosstalk
