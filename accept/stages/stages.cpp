#include "accept/stages/stages.hpp"

namespace crosstalk {

Verdict run_stages(const AcceptContext& context, ClusterProber& prober, const BeforeStage& before) {
  StageResult all;
  for (const NamedStage& stage : accept_stages) {
    before(stage.activity, all.verdict(context));
    all.add(stage.run({context, all, prober}));
  }
  if (const auto& hosts = context.cluster.hosts; hosts.size() == 1 && !all.bandwidth)
    all.findings.push_back({codes::one_host,
                            Severity::warning,
                            {Subject::of_host(hosts.front())},
                            "All ranks are on one host, so no fabric was tested.",
                            "Launch on several hosts, one rank on each NIC."});
  Verdict verdict = all.verdict(context);
  verdict.seconds = seconds(prober.elapsed());
  return verdict;
}

}  // namespace crosstalk
