#include "analysis/simulation/ns3_settings.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace crosstalk {
namespace {

/// A port pauses when it holds an eighth of the buffer that is neither set aside nor in use. The
/// size is in whole mebibytes, and the same for all switches.
std::string buffer_setting(CaseExport& out, const Ns3Network& network) {
  constexpr int most_ports = 256;
  constexpr double reserve = 4 * kibibyte;
  constexpr double buffer_over_xoff = 9;
  constexpr double most_mebibytes = 4095;
  std::vector<double> set_aside(network.node_count());
  std::vector<int> ports(network.node_count());
  for (const Ns3Network::Link& link : network.links())
    for (const int node : {link.one, link.other}) {
      if (node < network.nic_count()) continue;
      set_aside[node] +=
          reserve + 3e-9 / 8 * static_cast<double>(link.bps) * static_cast<double>(link.delay_ns);
      if (++ports[node] > most_ports)
        throw InputError("ns-3's switches have {} ports, and one of the fabric's has more",
                         most_ports);
    }
  const double most = std::ranges::max(set_aside);
  const double shared = buffer_over_xoff * static_cast<double>(out.model.congestion.xoff);
  const double mebibytes =
      std::max(std::round((most + shared) / mebibyte), std::ceil((most + shared / 2) / mebibyte));
  if (mebibytes > most_mebibytes)
    throw InputError("ns-3's switches hold under 4 GiB; supply a smaller xoff or latency");
  out.limits.emplace(
      "Its PFC threshold is a share of the free buffer: near xoff for one port at a host's rate, "
      "and more for a faster port. It resumes 3 KiB below that.");
  return fmt::format("BUFFER_SIZE {:.0f}\nUSE_DYNAMIC_PFC_THRESHOLD 1\n", mebibytes);
}

/// Its timers are in microseconds, and its ECN thresholds in kilobytes for each rate of a link.
std::string dcqcn_settings(const Model& model, const Ns3Network& network) {
  using Paper = CongestionControl;
  const CongestionControl& given = model.congestion;
  const auto first = std::ranges::find_if(network.links(), [&](const Ns3Network::Link& link) {
    return link.one < network.nic_count();
  });
  const auto host_bps = static_cast<double>(first->bps);
  const double cnp_us = seconds(given.cnp_interval) * 1e6;
  std::string text = fmt::format(
      "ENABLE_QCN {:d}\nCC_MODE 1\nRATE_DECREASE_INTERVAL {:.0f}\nALPHA_RESUME_INTERVAL {:.0f}\n"
      "RP_TIMER {:.0f}\nEWMA_GAIN {}\nFAST_RECOVERY_TIMES {}\nCLAMP_TARGET_RATE 1\n"
      "RATE_AI {:.0f}bps\nRATE_HAI {:.0f}bps\nMIN_RATE {:.0f}bps\n",
      model.ecn, cnp_us, cnp_us * Paper::timer_in_cnp_intervals,
      cnp_us * Paper::timer_in_cnp_intervals, Paper::gain, Paper::fast_recovery_steps,
      host_bps * Paper::additive_share, host_bps * Paper::hyper_share,
      host_bps * given.least_rate_share);
  std::set<std::int64_t> rates;
  for (const Ns3Network::Link& link : network.links()) rates.insert(link.bps);
  for (const auto& [name, bytes] : {std::pair{"KMIN_MAP", given.kmin}, {"KMAX_MAP", given.kmax}}) {
    text += fmt::format("{} {}", name, rates.size());
    for (const std::int64_t bps : rates)
      text += fmt::format(
          " {} {:.0f}", bps,
          std::max(static_cast<double>(bps) / host_bps, 1.0) * static_cast<double>(bytes) / 1000);
    text += '\n';
  }
  text += fmt::format("PMAX_MAP {}", rates.size());
  for (const std::int64_t bps : rates) text += fmt::format(" {} {}", bps, given.pmax);
  return text + '\n';
}

}  // namespace

void write_ns3_settings(CaseExport& out, const Ns3Network& network) {
  if (!out.model.pfc) throw InputError("ns-3's RDMA switches always pause; leave pfc on");
  const double stop_s = ns3_start_s + 1 + out.sim.time_limit_s();
  out.append("topology.txt",
             fmt::format("{} {} {}\n", network.node_count(),
                         network.node_count() - network.nic_count(), network.links().size()) +
                 network.switches_and_links());
  out.append("trace.txt", "0\n");
  // The monitor of queues looks every 100 ns, so it is made to start after the end.
  out.append(
      "config.txt",
      dcqcn_settings(out.model, network) + buffer_setting(out, network) +
          fmt::format("PACKET_PAYLOAD_SIZE {}\nL2_CHUNK_SIZE 4000\nL2_ACK_INTERVAL 1\n"
                      "ACK_HIGH_PRIO 1\nHAS_WIN 0\nSIMULATOR_STOP_TIME {:.6f}\nENABLE_TRACE 0\n"
                      "QLEN_MON_START {:.0f}\nTOPOLOGY_FILE topology.txt\nFLOW_FILE flow.txt\n"
                      "TRACE_FILE trace.txt\nTRACE_OUTPUT_FILE trace.tr\nFCT_OUTPUT_FILE fct.txt\n"
                      "PFC_OUTPUT_FILE pfc.txt\nQLEN_MON_FILE qlen.txt\n",
                      network.payload(), stop_s, (stop_s + 1) * 1e9));
  out.limits.emplace(
      "Every packet is acknowledged, so a link that is full both ways builds a queue.");
  if (out.model.overhead_s > 0) out.limits.emplace("It takes no `overhead`.");
  if (!out.model.ecn)
    out.limits.emplace(
        "DCQCN is off. A record shows it only by marks inside its windows, so supply --with "
        "ecn=true if the fabric has it.");
  if (network.payload() != out.model.mtu)
    out.limits.insert(
        fmt::format("Its packets carry {} bytes, to keep its links short.", network.payload()));
  if (network.added_latency_s() > 0)
    out.limits.insert(
        fmt::format("A link's latency is up to {} longer, since PFC's headroom comes from it and "
                    "must hold three packets.",
                    format_seconds(network.added_latency_s())));
  if (network.has_couplers())
    out.limits.emplace(
        "Some cables have a two-port switch in their middle, which keeps parallel cables apart, or "
        "a host's own traffic off its leaf. It adds a buffer.");
}

}  // namespace crosstalk
