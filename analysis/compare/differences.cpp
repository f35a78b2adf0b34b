#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "analysis/compare/comparison.hpp"
#include "core/checkup.hpp"
#include "core/random.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

using Traits = std::map<std::string, std::set<std::string>>;

/// The numbers and texts of a table's rows, by column.
template <class Row>
void add_columns(Traits& traits, const std::string& prefix, const Row& row,
                 std::string_view wanted) {
  const auto names = words(wanted);
  const auto add = [&](const auto& column) {
    const std::optional value(row.*column.field);
    if (value && std::ranges::count(names, column.name) > 0)
      traits[prefix + std::string(column.name)].insert(fmt::to_string(*value));
  };
  Row::columns()(add);
}

Traits traits_of(const Measurements& run) {
  constexpr auto always_differ = std::to_array<std::string_view>(
      {"started", "command", "env.SLURM_JOB_ID", "log", "log_together"});
  const RecordHeader& header = run.header;
  Traits traits{{"origin", {std::string(run.origin())}},
                {"ranks", {std::to_string(header.ranks.size())}}};
  for (const AboutRow& fact : header.about)
    if (std::ranges::count(always_differ, fact.key) == 0 && !fact.value.empty())
      traits[fact.key] = {fact.value};
  for (const InputRow& input : header.inputs)
    traits["inputs"].insert(
        fmt::format("{} ({:08x})", input.name, Seed().with(input.contents).bits() >> 32));
  for (const RankRow& rank : header.ranks) add_columns(traits, "", rank, "host nic rdma_device");
  for (const ArmRow& arm : header.arms) add_columns(traits, "", arm, "duration_ns warmup_ns wait");
  for (const JobRow& job : header.jobs)
    add_columns(traits, job.name + '.', job,
                "pattern size ranks compute_ns transport paths memory flows traffic_class "
                "service_level placement routing qps in_host");
  return traits;
}

}  // namespace

std::vector<Difference> find_differences(const std::vector<ComparedRun>& runs) {
  std::map<std::string, std::vector<std::set<std::string>>> by_name;
  for (std::size_t run = 0; run < runs.size(); ++run)
    for (auto& [name, values] : traits_of(runs[run].summary->run))
      by_name.try_emplace(name, runs.size()).first->second[run] = std::move(values);

  std::vector<Difference> differences;
  for (const auto& [name, by_run] : by_name) {
    if (std::ranges::count(by_run, by_run.front()) == std::ssize(by_run)) continue;
    Difference& difference = differences.emplace_back(Difference{name});
    for (const std::set<std::string>& own : by_run) {
      // Those that some run lacks come first, so that a shortened list still shows the difference.
      std::vector<std::string> values(own.begin(), own.end());
      const auto& all = by_run;
      std::ranges::stable_partition(values, [&](const std::string& value) {
        return std::ranges::any_of(all, [&](const auto& other) { return !other.contains(value); });
      });
      difference.values.push_back(values.empty() ? "none" : some_of(values));
    }
  }
  return differences;
}

}  // namespace crosstalk
