#pragma once

#include "lab/roce/counters.hpp"
#include "lab/roce/device_context.hpp"

namespace crosstalk::roce {

/// What the two halves of a queue pair share.
struct QpContext {
  DeviceContext& device;
  PortCounters& counters;
  CreateQp made;
  std::uint32_t number = 0;
  ibv_qp_attr attributes{};

  [[nodiscard]] std::uint32_t mtu() const { return bytes_in(attributes.path_mtu); }
  [[nodiscard]] bool has_failed() const { return attributes.qp_state == IBV_QPS_ERR; }

  /// A completion with an error, or one that finds no room, ends the queue pair.
  void complete(Cqe entry) {
    ibv_wc& completion = entry.completion;
    if (completion.status != IBV_WC_SUCCESS) {
      // The other fields of a failed completion are undefined, so none may look plausible.
      completion = {.wr_id = completion.wr_id,
                    .status = completion.status,
                    .opcode = IBV_WC_DRIVER1,
                    .byte_len = UINT32_MAX};
      ++(entry.is_send ? counters.req_cqe_error : counters.resp_cqe_error);
      attributes.qp_state = IBV_QPS_ERR;
    }
    completion.qp_num = number;
    if (!device.complete(entry.is_send ? made.send_cq : made.receive_cq, entry))
      fail(IBV_EVENT_QP_FATAL);
  }

  /// For a failure that no completion reports.
  void fail(ibv_event_type event) {
    if (!has_failed()) device.raise({number, event});
    attributes.qp_state = IBV_QPS_ERR;
  }
};

}  // namespace crosstalk::roce
