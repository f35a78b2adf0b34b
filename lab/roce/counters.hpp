#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace crosstalk::roce {

/// Named as mlx5 names them.
struct PortCounters {
  std::uint64_t xmit_bytes = 0;
  std::uint64_t xmit_packets = 0;
  std::uint64_t rcv_bytes = 0;
  std::uint64_t rcv_packets = 0;
  std::uint64_t rx_write_requests = 0;
  std::uint64_t np_ecn_marked_roce_packets = 0;
  std::uint64_t np_cnp_sent = 0;
  std::uint64_t rp_cnp_handled = 0;
  std::uint64_t rp_cnp_ignored = 0;
  std::uint64_t duplicate_request = 0;
  std::uint64_t out_of_sequence = 0;
  std::uint64_t out_of_buffer = 0;
  std::uint64_t packet_seq_err = 0;
  std::uint64_t rnr_nak_retry_err = 0;
  std::uint64_t local_ack_timeout_err = 0;
  std::uint64_t req_transport_retries_exceeded = 0;
  std::uint64_t req_rnr_retries_exceeded = 0;
  std::uint64_t req_cqe_error = 0;
  std::uint64_t resp_cqe_error = 0;
  // On InfiniBand:
  std::uint64_t pkey_violations = 0;
  std::uint64_t link_downed = 0;
  std::uint64_t rcv_errors = 0;
  std::uint64_t xmit_wait = 0;  ///< its ticks are microseconds
};

struct CounterFile {
  std::string_view path;                         ///< under the port's folder in sysfs
  std::uint64_t PortCounters::*count = nullptr;  ///< null for what never happens in the lab
  std::uint64_t unit = 1;
  std::uint64_t most = UINT64_MAX;
};

inline constexpr auto counter_files = std::to_array<CounterFile>({
    {"counters/port_xmit_data", &PortCounters::xmit_bytes, 4},
    {"counters/port_xmit_packets", &PortCounters::xmit_packets},
    {"counters/port_rcv_data", &PortCounters::rcv_bytes, 4},
    {"counters/port_rcv_packets", &PortCounters::rcv_packets},
    {"hw_counters/rx_write_requests", &PortCounters::rx_write_requests},
    {"hw_counters/duplicate_request", &PortCounters::duplicate_request},
    {"hw_counters/out_of_sequence", &PortCounters::out_of_sequence},
    {"hw_counters/out_of_buffer", &PortCounters::out_of_buffer},
    {"hw_counters/packet_seq_err", &PortCounters::packet_seq_err},
    {"hw_counters/rnr_nak_retry_err", &PortCounters::rnr_nak_retry_err},
    {"hw_counters/local_ack_timeout_err", &PortCounters::local_ack_timeout_err},
    {"hw_counters/req_transport_retries_exceeded", &PortCounters::req_transport_retries_exceeded},
    {"hw_counters/req_rnr_retries_exceeded", &PortCounters::req_rnr_retries_exceeded},
    {"hw_counters/req_cqe_error", &PortCounters::req_cqe_error},
    {"hw_counters/resp_cqe_error", &PortCounters::resp_cqe_error},
});

inline constexpr auto roce_counter_files = std::to_array<CounterFile>({
    {"hw_counters/np_ecn_marked_roce_packets", &PortCounters::np_ecn_marked_roce_packets},
    {"hw_counters/np_cnp_sent", &PortCounters::np_cnp_sent},
    {"hw_counters/rp_cnp_handled", &PortCounters::rp_cnp_handled},
    {"hw_counters/rp_cnp_ignored", &PortCounters::rp_cnp_ignored},
});

/// These stop at their highest value.
inline constexpr auto infiniband_counter_files = std::to_array<CounterFile>({
    {"counters/link_downed", &PortCounters::link_downed, 1, UINT8_MAX},
    {"counters/port_rcv_errors", &PortCounters::rcv_errors, 1, UINT16_MAX},
    {"counters/port_xmit_wait", &PortCounters::xmit_wait, 1, UINT32_MAX},
    {"counters/symbol_error"},
    {"counters/link_error_recovery"},
    {"counters/local_link_integrity_errors"},
    {"counters/excessive_buffer_overrun_errors"},
    {"counters/port_rcv_remote_physical_errors"},
    {"counters/port_rcv_switch_relay_errors"},
    {"counters/port_rcv_constraint_errors"},
    {"counters/port_xmit_constraint_errors"},
    {"counters/port_xmit_discards"},
    {"counters/VL15_dropped"},
});

}  // namespace crosstalk::roce
