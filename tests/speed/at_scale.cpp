// at_scale steer FABRIC SEEDS [FAULT]: `disjoint` under silent switches, one line for each seed.
// at_scale all-pairs FABRIC: `accept --all-pairs` on a healthy simulated fabric.
// at_scale hashing FABRIC JOB DRAWS: the model's time on the wire, and a flow-by-flow one.
#include <cstdio>

#include "core/error.hpp"
#include "support/exact_hashing.hpp"
#include "support/simulated_cluster.hpp"
#include "support/steering_campaign.hpp"

int main(int count, char** words) try {
  using namespace crosstalk;
  if (count == 3 && std::string_view(words[1]) == "all-pairs") {
    const Verdict verdict = SimulatedCluster(words[2]).accept({}, {.all_pairs = true});
    return verdict.passed() ? 0 : 1;
  }
  if (count == 5 && std::string_view(words[1]) == "hashing") {
    const HashingCheck check = check_hashing(words[2], words[3], std::stoi(words[4]));
    fmt::print("{} {}\n", check.modelled_s, check.exact_s);
    return 0;
  }
  if (count < 4 || std::string_view(words[1]) != "steer")
    throw InputError(
        "usage: at_scale steer FABRIC SEEDS [FAULT] | all-pairs FABRIC | hashing FABRIC JOB DRAWS");
  for (int seed = 0; seed < std::stoi(words[3]); ++seed) {
    const SteeringScore score =
        steer_by_measurement(words[2], {.faults = {words + 4, words + count}, .seed = Seed(seed)});
    fmt::print("{} {} {} {} {} {} {}\n", name_of(score.routing.check.value()),
               score.routing.paths.size(), score.colliding_by_hash, score.colliding,
               score.routing.colliding_flows.value_or(0), score.rounds,
               score.colliding_by_round_200);
  }
} catch (const std::exception& failure) {
  std::ignore = std::fputs(failure.what(), stderr);
  return 1;
}
