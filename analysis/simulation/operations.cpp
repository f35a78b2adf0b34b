#include "analysis/simulation/operations.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

namespace crosstalk {
namespace {

class OperationList {
 public:
  /// Compute, or a join.
  int add_local(const Step& step, const std::set<int>& after) {
    Key key{true, step.round, 0, true};
    for (const int awaited : after) key = std::max(key, keys_[awaited]);
    return add({.round = step.round,
                .after = {after.begin(), after.end()},
                .compute_s = seconds(step.length),
                .is_join = step.length == Duration::zero()},
               key);
  }

  int add_message(Operation message, std::set<int> after) {
    Key key{message.is_send || !after.empty(), message.round, 0, message.is_send};
    const auto [last, is_first] =
        last_on_channel_.try_emplace({message.peer, message.is_send}, listed_.size());
    if (!is_first) {
      const int previous = std::exchange(last->second, listed_.size());
      message.number = listed_[previous].number + 1;
      key.is_late = key.is_late || keys_[previous].is_late;
      if (listed_[previous].round == message.round) key.turn = keys_[previous].turn + 1;
      if (message.is_send) after.insert(previous);
    }
    // A forwarded message waits for another of its own round.
    for (const int awaited : after)
      if (listed_[awaited].round == message.round)
        key.turn = std::max(key.turn, keys_[awaited].turn + 1);
    message.after.assign(after.begin(), after.end());
    return add(std::move(message), key);
  }

  /// Without those that have ended once the others have. A chain of joins would otherwise stand for
  /// all that came before it.
  [[nodiscard]] std::set<int> without_implied(const std::set<int>& awaited) const {
    std::set<int> left = awaited;
    std::map<int, int> last_from;
    for (const int index : awaited) {
      const Operation& each = listed_[index];
      for (const int earlier : each.after) left.erase(earlier);
      if (each.is_send || each.computes() || each.is_join) continue;
      const int previous =
          std::exchange(last_from.try_emplace(each.peer, index).first->second, index);
      if (previous != index && listed_[previous].after.empty()) left.erase(previous);
    }
    return left;
  }

  std::vector<Operation> sorted() && {
    std::vector<int> order(listed_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int index) { return keys_[index]; });
    std::vector<std::optional<int>> places(order.size());
    std::vector<Operation> sorted;
    for (const int index : order) {
      places[index] = static_cast<int>(sorted.size());
      for (int& awaited : sorted.emplace_back(std::move(listed_[index])).after)
        awaited = places[awaited].value();
    }
    return sorted;
  }

 private:
  /// Receives that wait for nothing come first. The rest go by round, and by turn within it.
  struct Key {
    bool is_late;
    std::uint32_t round;
    int turn;
    bool is_send;

    auto operator<=>(const Key&) const = default;
  };

  int add(Operation operation, Key key) {
    keys_.push_back(key);
    listed_.push_back(std::move(operation));
    return static_cast<int>(listed_.size()) - 1;
  }

  std::vector<Operation> listed_;
  std::vector<Key> keys_;
  std::map<std::pair<int, bool>, int> last_on_channel_;
};

}  // namespace

std::vector<Operation> operations_of(const Schedule& schedule, int first_rank) {
  constexpr std::size_t most_without_join = 8;
  OperationList list;
  std::vector<std::set<int>> stands_for;
  for (const Step& step : schedule.steps) {
    std::set<int> after;
    for (const StepId awaited : step.after)
      after.insert(stands_for[awaited].begin(), stands_for[awaited].end());
    std::set<int>& own = stands_for.emplace_back();
    if (step.length > Duration::zero()) {
      own = {list.add_local(step, after)};
    } else if (step.is_message()) {
      const Bytes parts =
          std::max<Bytes>((step.range.size + largest_message - 1) / largest_message, 1);
      for (Bytes part = 0; part < parts; ++part)
        own.insert(list.add_message({step.kind == Step::Kind::send, first_rank + step.peer,
                                     step.range.part(part, parts).size, 0, step.round},
                                    after));
    } else {
      own = list.without_implied(after);
      if (own.size() > most_without_join) own = {list.add_local(step, own)};
    }
  }
  return std::move(list).sorted();
}

bool has_concurrent_sends(const std::vector<Operation>& operations) {
  std::map<std::vector<int>, int> peer_after;
  return std::ranges::any_of(operations, [&](const Operation& each) {
    if (!each.is_send || each.size == 0) return false;
    return peer_after.try_emplace(each.after, each.peer).first->second != each.peer;
  });
}

}  // namespace crosstalk
