#include "bench/counters/counter_defs.hpp"

namespace crosstalk {
namespace {

using enum CounterSource;

constexpr bool link_errors = true;

// Names and widths are those of Linux 6.12's drivers; ionic's RDMA names come from its firmware.
// docs/counters.md has this table by family.
// clang-format off
const CounterDef counter_defs[] = {
    {"rdma_bytes_in", "bytes", {
        {hw_counters, "rx_bytes"},                 // bnxt_re, efa
        {hw_counters, "ip4InOctets ip6InOctets"},  // irdma
        {hw_counters, "rx_rdma_ucast_bytes"},      // ionic
        // It counts 4-byte words, in 32 bits only on ports without the extended counters.
        {.source = port, .names = "port_rcv_data", .scale = 4, .sticks_at = 32},
        // mlx5, where a container hides sysfs
        {.source = ethtool, .names = "rx_vport_rdma_unicast_bytes", .is_of_function = true}}},
    {"rdma_bytes_out", "bytes", {
        {hw_counters, "tx_bytes"},
        {hw_counters, "ip4OutOctets ip6OutOctets"},
        {hw_counters, "tx_rdma_ucast_bytes"},
        {.source = port, .names = "port_xmit_data", .scale = 4, .sticks_at = 32},
        {.source = ethtool, .names = "tx_vport_rdma_unicast_bytes", .is_of_function = true}}},
    {"rdma_packets_in", "packets", {
        {hw_counters, "rx_pkts"},
        {hw_counters, "ip4InPkts ip6InPkts"},
        {hw_counters, "rx_rdma_ucast_pkts"},
        {hw_counters, "rcvd_pkts"},  // rxe
        {.source = port, .names = "port_rcv_packets", .sticks_at = 32},
        {.source = ethtool, .names = "rx_vport_rdma_unicast_packets", .is_of_function = true}}},
    {"rdma_packets_out", "packets", {
        {hw_counters, "tx_pkts"},
        {hw_counters, "ip4OutPkts ip6OutPkts"},
        {hw_counters, "tx_rdma_ucast_pkts"},
        {hw_counters, "sent_pkts"},
        {.source = port, .names = "port_xmit_packets", .sticks_at = 32},
        {.source = ethtool, .names = "tx_vport_rdma_unicast_packets", .is_of_function = true}}},
    {"wire_bytes_*", "bytes", {
        {ethtool, "*_bytes_phy"},   // mlx5
        {.source = ethtool, .names = "*_bytes", .driver = "bnxt_en"},
        {ethtool, "*_bytes.nic"},   // ice
        {ethtool, "octets_*_ok"}}},  // ionic

    // Each gives the priorities' pauses, and then those of the whole link.
    {"pause_frames_*", "frames", {
        {ethtool, "*_prio#_pause *_global_pause"},  // mlx5, which lists only those that are on
        {ethtool, "*_pause_ctrl_phy"},
        {.source = ethtool, .names = "*_pfc_ena_frames_pri# *_pause_frames", .driver = "bnxt_en"},
        {ethtool, "*_priority_#_xoff.nic link_xoff_*.nic"},  // ice
        {ethtool, "frames_*_pripause frames_*_pause"},       // ionic
        {dcb, "*#"}}},
    {"pause_us_*", "us", {
        {ethtool, "*_prio#_pause_duration *_global_pause_duration"},
        {ethtool, "pfc_pri#_*_duration_us"},
        {ethtool, "*_pripause_#_1us_count *_pause_1us_count"}}},
    {"pause_storms", "events", {
        {ethtool, "tx_pause_storm_warning_events tx_pause_storm_error_events"}}},
    {"transmit_wait", "ticks", {{.source = ib_port, .names = "port_xmit_wait", .sticks_at = 32}}},

    {"rdma_ecn_marks_in", "packets", {
        {hw_counters, "np_ecn_marked_roce_packets"},  // mlx5, newer bnxt_re
        {hw_counters, "rx_ecn_marked_pkts"},
        {hw_counters, "RxECNMrkd"},
        {hw_counters, "rx_rdma_ecn_pkts"}}},
    {"cnps_sent", "packets", {
        {hw_counters, "np_cnp_sent"},
        {hw_counters, "np_cnp_pkts"},
        {hw_counters, "tx_cnp_pkts"},
        {hw_counters, "cnpSent"},
        {hw_counters, "tx_rdma_cnp_pkts"}}},
    {"cnps_handled", "packets", {
        {hw_counters, "rp_cnp_handled"},
        {hw_counters, "rx_cnp_pkts"},
        {hw_counters, "cnpHandled"},
        {hw_counters, "rx_rdma_cnp_pkts"}}},
    {"cnps_ignored", "packets", {{hw_counters, "rp_cnp_ignored"}, {hw_counters, "cnpIgnored"}}},

    {"out_of_sequence", "packets", {
        {.source = hw_counters, .names = "out_of_sequence", .wraps_at = 32},
        {hw_counters, "oos_drop_count"},
        {hw_counters, "resp_rx_outouf_seq"},  // sic
        {hw_counters, "out_of_seq_request"}}},
    {"sequence_naks_in", "packets", {
        {.source = hw_counters, .names = "packet_seq_err", .wraps_at = 32},
        {hw_counters, "seq_err_naks_rcvd"},
        {hw_counters, "req_rx_pkt_seq_err"},
        {hw_counters, "rcvd_seq_err"}}},
    {"ack_timeouts", "events", {
        {.source = hw_counters, .names = "local_ack_timeout_err", .wraps_at = 32},
        {hw_counters, "to_retransmits"},
        {hw_counters, "tx_rdma_ack_timeout"},
        {hw_counters, "retrans_timeout_events"}}},  // efa
    {"rdma_retransmits", "events", {
        {.source = hw_counters, .names = "roce_adp_retrans", .wraps_at = 32},
        {hw_counters, "tx_rdma_retx_pkts"},
        {hw_counters, "retrans_pkts"},
        {hw_counters, "completer_retry_err"}}},
    {"retries_exceeded", "events", {
        {.source = hw_counters, .names = "req_transport_retries_exceeded", .wraps_at = 32},
        {hw_counters, "max_retry_exceeded"},
        {hw_counters, "req_tx_retry_excd_err"},
        {hw_counters, "retry_exceeded_err"}}},
    {"out_of_buffer", "packets", {
        {.source = hw_counters, .names = "out_of_buffer", .wraps_at = 32},
        {hw_counters, "rx_out_of_buffer"},
        {hw_counters, "resp_rx_outof_buf"},
        {hw_counters, "send_rnr_err"}}},

    {"rdma_discards_in", "packets", {
        {hw_counters, "rx_roce_discards"},
        {hw_counters, "ip4InDiscards ip6InDiscards"},
        {hw_counters, "rx_drops"}}},
    {"rdma_discards_out", "packets", {{hw_counters, "tx_roce_discards"}}},
    {"discards_in", "packets", {
        {ethtool, "rx_discards_phy"},
        {ethtool, "rx_stat_discard"},
        {ethtool, "rx_dropped.nic"},
        {ethtool, "frames_rx_dropped"}}},
    {"discards_out", "packets", {
        {ethtool, "tx_discards_phy"},
        {ethtool, "tx_stat_discard"},
        {.source = ib_port, .names = "port_xmit_discards", .sticks_at = 16}}},

    {"link_downs", "events", {
        {ethtool, "link_down_events_phy"},
        {ethtool, "link_down_events"},
        {.source = ib_port, .names = "link_downed", .sticks_at = 8},
        {hw_counters, "link_downed"},
        {.source = interface, .names = "carrier_down_count", .wraps_at = 32}}, link_errors},
    {"link_recoveries", "events", {
        {.source = ib_port, .names = "link_error_recovery", .sticks_at = 8}}, link_errors},
    {"symbol_errors", "events", {
        {ethtool, "rx_pcs_symbol_err_phy"},
        {ethtool, "rx_pcs_symbol_err"},
        {ethtool, "illegal_bytes.nic"},
        {.source = ib_port, .names = "symbol_error", .sticks_at = 16}}, link_errors},
    {"errors_in", "packets", {
        {ethtool, "rx_crc_errors_phy"},
        {ethtool, "rx_fcs_err_frames"},
        {ethtool, "rx_crc_errors.nic"},
        {ethtool, "frames_rx_bad_fcs"},
        {.source = ib_port, .names = "port_rcv_errors", .sticks_at = 16}}, link_errors},
    {"integrity_errors", "events", {
        {.source = ib_port, .names = "local_link_integrity_errors excessive_buffer_overrun_errors",
         .sticks_at = 4}}, link_errors},
    {"fec_corrections", "bits", {{ethtool, "rx_corrected_bits_phy"}, {ethtool, "rx_corrected_bits"}}},
};
// clang-format on

}  // namespace

std::span<const CounterDef> nic_counter_defs() { return counter_defs; }

}  // namespace crosstalk
