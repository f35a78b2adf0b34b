#include "analysis/simulation/ns3_output.hpp"

#include <charconv>
#include <set>

#include "core/text.hpp"

namespace crosstalk {
namespace {

int node_at(std::string_view address) {
  unsigned bits = 0;
  std::from_chars(address.data(), address.data() + address.size(), bits, 16);
  return static_cast<int>(bits >> 8 & 0xffffU);
}

}  // namespace

std::vector<Ns3Completion> read_ns3_completions(const std::filesystem::path& folder) {
  const std::string text = read_output(folder / "fct.txt");
  std::vector<Ns3Completion> completions;
  for (const auto line : split(text, '\n'))
    if (const auto said = words(line); said.size() >= 8 && to_integer(said[2]) &&
                                       to_integer(said[4]) && to_real(said[5]) && to_real(said[6]))
      completions.push_back({node_at(said[0]), node_at(said[1]), *to_integer(said[2]),
                             *to_integer(said[4]), *to_real(said[5]), *to_real(said[6])});
  return completions;
}

void count_ns3_pauses(const std::filesystem::path& folder, const CaseKey& key,
                      std::vector<JobOutput>& outputs) {
  if (!std::filesystem::exists(folder / "pfc.txt")) return;
  std::map<std::int64_t, std::set<int>> jobs_at;
  for (const CaseKey::Flow& flow : key.flows)
    for (const int node : {flow.source, flow.destination}) jobs_at[node].insert(flow.job);
  for (JobOutput& output : outputs) output.pauses = 0;
  const std::string text = read_output(folder / "pfc.txt");
  for (const auto line : split(text, '\n'))
    if (const auto said = words(line); said.size() == 5 && said[4] == "1")
      for (const int job : jobs_at[to_integer(said[1]).value_or(-1)])
        *outputs[job].pauses += 1 / key.simulated_share;
}

}  // namespace crosstalk
