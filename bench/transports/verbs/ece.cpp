#include "bench/transports/verbs/ece.hpp"

#include "core/error.hpp"

namespace crosstalk {

std::optional<ibv_ece> query_ece(ibv_qp* pair) {
  ibv_ece ece{};
  return ibv_query_ece(pair, &ece) == 0 ? std::optional(ece) : std::nullopt;
}

bool apply_ece(ibv_qp* pair, std::optional<ibv_ece> remote) {
  const auto own = query_ece(pair);
  if (!own || !remote || own->vendor_id != remote->vendor_id) return false;
  const int error = ibv_set_ece(pair, &*remote);
  // mlx5 answers the query even where its firmware has no ECE.
  if (error == 0 || error == EOPNOTSUPP) return error == 0;
  throw RunError(
      "the NIC refuses its peer's ECE options {:#x}: {}; set NCCL_IB_ECE_ENABLE=0 to connect "
      "without ECE",
      remote->options, errno_text(error));
}

}  // namespace crosstalk
