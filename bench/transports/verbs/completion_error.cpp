#include "bench/transports/verbs/completion_error.hpp"

#include <fmt/format.h>

namespace crosstalk {
namespace {

std::string likely_cause(ibv_wc_status status, const std::string& other_end,
                         bool has_carried_data) {
  switch (status) {
    case IBV_WC_RETRY_EXC_ERR:
      return has_carried_data
                 ? fmt::format(
                       "It worked until now, so the link of {} or one on the path is down, "
                       "or that rank has died",
                       other_end)
                 : "Nothing has been acknowledged yet; check for a wrong GID index or pkey, a "
                   "missing route, a link that is down, or a switch whose MTU is smaller than the "
                   "ports'";
    case IBV_WC_RNR_RETRY_EXC_ERR:
      return fmt::format("{} has stopped receiving", other_end);
    case IBV_WC_WR_FLUSH_ERR:
      return "The QP is in the error state: a port went down, or the other end sent something "
             "invalid. The kernel log (dmesg) at both ends may say which";
    case IBV_WC_LOC_PROT_ERR:
      return "This NIC could not read its buffer; with GPU memory, check PCIe ACS and the IOMMU";
    case IBV_WC_REM_ACCESS_ERR:
    case IBV_WC_REM_OP_ERR:
      return "The other NIC could not write its buffer; with GPU memory, check PCIe ACS and the "
             "IOMMU there";
    case IBV_WC_LOC_LEN_ERR:
    case IBV_WC_REM_INV_REQ_ERR:
      return "A packet or a message was too long; compare both ports' active_mtu in `ibv_devinfo`";
    case IBV_WC_LOC_QP_OP_ERR:
      return "This NIC could not send; check that its interface is up and has its address: `ip "
             "addr`";
    default:
      return "Check the NIC and its firmware, starting with `dmesg`";
  }
}

}  // namespace

std::string explain_completion(const ibv_wc& completion, const std::string& own_end,
                               const std::string& other_end, bool has_carried_data) {
  return fmt::format(
      "the connection between {} and {} failed: {} (status {}, vendor code {:#x}). {}", own_end,
      other_end, ibv_wc_status_str(completion.status), static_cast<int>(completion.status),
      completion.vendor_err, likely_cause(completion.status, other_end, has_carried_data));
}

}  // namespace crosstalk
