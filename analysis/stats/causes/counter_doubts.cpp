#include "analysis/stats/causes/counter_doubts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"

namespace crosstalk {
namespace {

/// Adds a finding about some NICs, if there are any. In its summary, `{nics}` stands for them, and
/// `{counted}` and `{sent}` for the first one's bytes.
void add_about_nics(std::vector<Finding>& findings,
                    const std::map<std::string, CountedPayload>& nics, Finding finding) {
  if (nics.empty()) return;
  const auto size = [](double bytes) {
    return format_size(static_cast<Bytes>(std::clamp(bytes, 0.0, 1e18)));
  };
  const CountedPayload& first = nics.begin()->second;
  finding.summary = fmt::format(
      fmt::runtime(finding.summary),
      fmt::arg("nics", nics.size() == 1
                           ? first.nic.name
                           : fmt::format("{} NICs, such as {},", nics.size(), first.nic.name)),
      fmt::arg("counted", size(first.counted_bytes)), fmt::arg("sent", size(first.sent_bytes)));
  for (const auto& [name, payload] : nics) {
    finding.subjects.push_back(payload.nic);
    finding.evidence[name] = payload.counted_bytes / payload.sent_bytes;
  }
  findings.push_back(std::move(finding));
}

}  // namespace

std::vector<Finding> find_counter_doubts(const CounterDoubts& doubts) {
  std::vector<Finding> findings;
  add_about_nics(
      findings, doubts.bypassed,
      {.code = codes::payload_bypassed_nic,
       .severity = Severity::warning,
       .summary = "{nics} counted {counted} of a payload of {sent}. The traffic took another path, "
                  "so neither the times nor the counters describe this network.",
       .advice = "Check which interface the transport uses, and select it with --nic."});
  add_about_nics(findings, doubts.not_rdma,
                 {.code = codes::payload_not_rdma,
                  .severity = Severity::warning,
                  .summary = "{nics} carried a payload of {sent} but counted only {counted} as "
                             "RDMA, so the library fell back to TCP.",
                  .advice = "If you expected RDMA, check the library's choice of transport "
                            "(UCX_TLS, --mca pml, NCCL_IB_HCA), or use --set transport=verbs."});
  add_about_nics(findings, doubts.unconfirmed,
                 {.code = codes::payload_unconfirmed,
                  .summary = "{nics} had no readable RDMA counter, so nothing confirms that the "
                             "payload of {sent} crossed that NIC.",
                  .advice = "Run `crosstalk doctor` to see why the counters cannot be read."});
  if (doubts.lost.empty()) return findings;
  Finding finding{.code = codes::counter_lost,
                  .severity = Severity::warning,
                  .summary = fmt::format("{} could not be counted in some phases; {}: {}.",
                                         counted(std::ssize(doubts.lost), "counter"),
                                         doubts.lost.begin()->first, doubts.lost.begin()->second)};
  for (const auto& [counter, reason] : doubts.lost)
    finding.subjects.push_back(Subject::other(counter));
  findings.push_back(std::move(finding));
  return findings;
}

}  // namespace crosstalk
