// accept_campaign CASE FIRST COUNT [PAGE]: `accept` on 512 simulated hosts with 8 NICs each, one
// line for each seed. CASE is single, ten, healthy, adaptive, or timed for a healthy one whose
// collectives take their expected times. Even seeds have two tiers, and odd ones three.
#include <cstdio>
#include <set>

#include "analysis/reports/verdict/verdict_report.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "support/fault_campaign.hpp"

namespace crosstalk {
namespace {

CampaignScore run_case(std::string_view name, int seed) {
  if (!std::set<std::string_view>{"single", "ten", "healthy", "adaptive", "timed"}.contains(name))
    throw InputError("CASE is single, ten, healthy, adaptive or timed");
  constexpr int kinds_of_fault = static_cast<int>(fault_kind_names.size());
  const bool is_declared = name == "adaptive" && seed % 4 < 2;
  std::vector<InjectedKind> kinds;
  if (name == "single") kinds = {static_cast<InjectedKind>(seed / 2 % kinds_of_fault)};
  for (int kind = 0; name == "ten" && kind <= kinds_of_fault; ++kind)
    kinds.push_back(static_cast<InjectedKind>(kind < kinds_of_fault ? kind : seed / 2 % 7));
  return accept_with_faults(
      fmt::format("rail-optimized:hosts=512,nics=8,radix={},rate=400Gbps{}",
                  seed % 2 == 0 ? 128 : 32, is_declared ? ",forwarding=adaptive" : ""),
      kinds,
      {.routes_adaptively = name == "adaptive", .answers_per_second = 100, .seed = Seed(seed)},
      name == "timed");
}

}  // namespace
}  // namespace crosstalk

int main(int count, char** words) try {
  using namespace crosstalk;
  if (count < 4) throw InputError("usage: accept_campaign CASE FIRST COUNT [PAGE]");
  const int first = std::stoi(words[2]);
  for (int seed = first; seed < first + std::stoi(words[3]); ++seed) {
    const CampaignScore score = run_case(words[1], seed);
    fmt::print("{}\t{}\t{}\t{}\t{}\t{:d}\t{:.1f}\t{}\t{}\n", seed, score.faults.size(), score.named,
               score.false_errors.size(), score.healthy_hosts_drained, score.verdict.passed(),
               score.verdict.seconds, join(score.faults, "; "), join(score.false_errors, " | "));
    std::ignore = std::fflush(stdout);
    if (count > 4)
      write_output_file(words[4], verdict_html(score.verdict, nullptr), Existing::replace);
  }
} catch (const std::exception& failure) {
  std::ignore = std::fputs(failure.what(), stderr);
  return 1;
}
