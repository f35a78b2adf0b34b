#include <algorithm>

#include "accept/search/pool_runner.hpp"
#include "accept/stages/stages.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"

namespace crosstalk {
namespace {

constexpr std::size_t incast_size = 4;  // a receiver and its senders

/// Of one rail each, and as far apart as it allows.
std::vector<std::vector<int>> incast_groups(const StageInput& input) {
  const NicReach& reach = *input.earlier.reach;
  const std::vector<int> hosts = input.healthy_hosts();
  std::map<int, std::vector<int>> rails;
  for (const int rank : reach.ranks)
    if (input.earlier.lossless_ranks->contains(rank) &&
        std::ranges::binary_search(hosts, input.context.cluster.host_of_rank[rank]))
      rails[reach.locations[rank].rail].push_back(rank);
  std::vector<std::vector<int>> groups;
  for (const auto& [rail, ranks] : rails) {
    const std::size_t count = (ranks.size() + incast_size - 1) / incast_size;
    groups.resize(groups.size() + count);
    for (std::size_t i = 0; i < ranks.size(); ++i)
      groups[groups.size() - 1 - i % count].push_back(ranks[i]);
  }
  std::erase_if(groups, [](const std::vector<int>& group) { return group.size() < 3; });
  return groups;
}

/// Those of `tests` that lose packets in each of three rounds. None once the time is up.
std::vector<int> always_lossy(PoolRunner& runner, std::vector<int> tests, double most_loss) {
  constexpr int tries = 3;
  for (int attempt = 0; attempt < tries && !tests.empty(); ++attempt) {
    const auto outcomes = runner.run(tests, false);
    std::vector<int> lossy;
    for (std::size_t i = 0; outcomes && i < tests.size(); ++i)
      if ((*outcomes)[i].loss > most_loss) lossy.push_back(tests[i]);
    tests = std::move(lossy);
  }
  return tests;
}

/// The packets are dropped where they queue, which is at the receiver's switch port or before it.
Finding lossy_incast(const AcceptContext& context, const std::vector<int>& receivers, int tested) {
  std::vector<std::string> ports;
  std::set<std::string> leaves;
  for (const int rank : receivers) {
    ports.push_back(context.describe_port(rank));
    if (const Fabric* fabric = context.blueprint(); fabric != nullptr)
      if (const int leaf = fabric->nics[context.ends[rank].nic].leaf; leaf >= 0)
        leaves.insert(fabric->switches[leaf].name);
  }
  Finding finding{
      .code = codes::link_loss,
      .severity = Severity::error,
      .summary =
          fmt::format("The NICs are set up for a lossless fabric, but incasts to {} of {} lose "
                      "packets each time: {}.",
                      receivers.size(), tested, some_of(ports)),
      .advice =
          "Check PFC and the buffer headroom for the payload's priority on the switch ports "
          "that lead there.",
      .evidence = {{"receivers", static_cast<double>(receivers.size())}, {"tested", tested}}};
  if (3 * std::ssize(receivers) <= tested)
    for (const std::string& leaf : leaves) finding.subjects.push_back(Subject::of_switch(leaf));
  return finding;
}

}  // namespace

/// Where the NICs expect a lossless fabric, each in turn receives from several others at once.
StageResult test_incast(const StageInput& input) {
  StageResult result;
  if (input.earlier.lossless_ranks->empty()) return result;
  const auto groups = incast_groups(input);
  if (groups.empty() || input.earlier.has_fault({codes::link_loss, codes::link_intermittent})) {
    result.leave_untested(
        "loss under incast, because it needs three healthy NICs on a rail, and links that lose "
        "nothing");
    return result;
  }
  const auto line_rate = input.stream_rate();
  TestPool pool;
  std::vector<std::vector<int>> turns(incast_size);
  for (const std::vector<int>& group : groups)
    for (std::size_t turn = 0; turn < group.size(); ++turn) {
      turns[turn].push_back(static_cast<int>(pool.legs.size()));
      std::vector<Leg>& legs = pool.legs.emplace_back();
      for (const int sender : group)
        if (sender != group[turn])
          legs.push_back({.pair = {sender, group[turn]}, .line_rate = line_rate});
    }
  const LinkTable no_links(nullptr);
  PoolRunner runner(input, no_links, pool, {"incast", "incast", "loss under incast"}, result);
  std::vector<int> receivers;
  for (const std::vector<int>& turn : turns)
    for (const int test : always_lossy(runner, turn, input.context.limits().max_loss))
      receivers.push_back(pool.legs[test].front().pair.destination);
  if (!result.out_of_time.empty()) return result;
  if (std::ranges::none_of(result.pairs,
                           [](const PairRow& row) { return row.resends.has_value(); }))
    result.leave_untested("loss under incast, because the NICs count no retransmissions");
  if (!receivers.empty())
    result.findings.push_back(
        lossy_incast(input.context, receivers, static_cast<int>(pool.legs.size())));
  return result;
}

}  // namespace crosstalk
