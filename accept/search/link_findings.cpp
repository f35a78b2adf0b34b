#include "accept/search/link_findings.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// The largest of RDMA's packet sizes that crosses a path, where the next does not.
std::optional<Bytes> largest_packet(Prober& prober, const Leg& leg) {
  const auto [source, destination] = leg.pair;
  const EntropyIndices path{{{source, destination, 0}, leg.entropy_index},
                            {{destination, source, 0}, leg.entropy_index}};
  std::optional<Bytes> passed;
  // The last is for TCP's jumbo frames.
  for (const Bytes size : {256, 512, 1024, 2048, 4096, 8900}) {
    if (!prober.ping_with({leg.pair}, path, size).front().value) return passed;
    passed = size;
  }
  return std::nullopt;
}

struct Symptom {
  FindingCode code;
  std::string words;
  std::string_view to_check;
};

Symptom symptom_of(const StageInput& input, const PoolRunner& runner, const Localiser::Fault& fault,
                   double usual_share) {
  const std::string measured = runner.describe(fault, usual_share, "links");
  const std::string when =
      fault.rounds > 0 ? fmt::format("in {} of {} rounds, ", fault.bad_rounds, fault.rounds) : "";
  if (fault.share == 0 && fault.rounds == 0 && fault.is_confirmed)
    if (const auto size =
            largest_packet(input.prober.fabric(), runner.pool().legs[fault.best_test].front()))
      return {
          codes::mtu_mismatch,
          fmt::format("packets of {} bytes get through, and the NICs' larger ones do not", *size),
          "the MTU"};
  if (fault.loss > 0 && fault.share > 0)
    return {codes::link_loss,
            fmt::format("{}streams send {:.2g} of every 1,000 packets again, and reach {}", when,
                        1000 * fault.loss, measured),
            "the cable, optics and error counters"};
  if (fault.rounds > 0)
    return {codes::link_intermittent, when + measured, "the cable, optics and error counters"};
  return {codes::slow_link, measured, "the cable, optics and negotiated speed"};
}

}  // namespace

Finding link_finding(const StageInput& input, const FoundPaths& named, const PoolRunner& runner,
                     const Localiser::Fault& fault, double usual_share) {
  const AcceptContext& context = input.context;
  const Symptom symptom = symptom_of(input, runner, fault, usual_share);
  const double line_rate = runner.pool().line_rate_bps(fault.best_test);
  Finding finding{.code = symptom.code,
                  .severity = fault.is_confirmed ? Severity::error : Severity::warning,
                  .advice = fmt::format("Check {} at both switch ports.", symptom.to_check),
                  .evidence = {{"share_of_usual", fault.share / usual_share},
                               {"slow_tests", fault.tests},
                               {"expected_bps", usual_share * line_rate}}};
  if (fault.share > 0) finding.evidence["measured_bps"] = fault.share * line_rate;
  if (fault.loss > 0) finding.evidence["resends_per_packet"] = fault.loss;
  std::vector<std::string> described;
  for (const int link : fault.links) {
    finding.subjects.push_back(named.subject(context, link));
    described.push_back(named.describe(context, link));
    if (const auto rank = named.rank_on(context, link))
      finding.advice = symptom.code == codes::mtu_mismatch
                           ? "Check the MTU of the NIC and of its switch port."
                           : context.advise_on_port(*rank, symptom.to_check);
  }
  if (fault.lies_beyond) {
    finding.subjects = {
        Subject::of_path("a path through " + join(names_of(finding.subjects), " and "))};
    described = {"A path through " + join(described, " and ")};
    finding.advice = "Other paths through those are healthy, so check the links between switches.";
  }
  if (!fault.is_confirmed)
    finding.advice = "There was no time to retest it; run again with a larger --budget.";
  finding.summary =
      fmt::format("{}{}: {}.", join(described, " or "),
                  described.size() > 1 ? ", which no path tells apart" : "", symptom.words);
  return finding;
}

}  // namespace crosstalk
