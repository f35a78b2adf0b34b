#include "patterns/rail_routing.hpp"

#include <map>
#include <numeric>
#include <stdexcept>
#include <tuple>

namespace crosstalk {
namespace {

int chunks_of(Bytes size, Bytes smallest_chunk) {
  constexpr Bytes most_chunks = 8;
  return static_cast<int>(std::clamp<Bytes>(size / smallest_chunk, 1, most_chunks));
}

/// One message of the pattern, as both of its ends can name it.
struct Label {
  std::uint32_t round = 0;
  int serial = 0;  ///< among the messages of its pair
  int source = 0;
  int destination = 0;
};

/// Forwarded messages share channels with others, and a channel's messages match in order. So all
/// ranks sort their steps by this one key. A message waits only for earlier rounds, so the first
/// unfinished one in this order can always move, and there is no deadlock.
struct Order {
  std::uint32_t round = 0;
  bool is_local = false;  ///< no message: it follows its round's messages
  int serial = 0;
  int chunk = 0;
  int source = 0;
  int destination = 0;

  [[nodiscard]] auto key() const {
    return std::tie(round, is_local, serial, chunk, source, destination);
  }
};

/// Labels one rank's messages as they are listed.
class Labeller {
 public:
  explicit Labeller(int position) : position_(position) {}

  Label next(const Step& step) {
    const int serial = counts_[{step.peer, step.kind}]++;
    if (step.kind == Step::Kind::send) return {step.round, serial, position_, step.peer};
    return {step.round, serial, step.peer, position_};
  }

 private:
  int position_;
  std::map<std::pair<int, Step::Kind>, int> counts_;
};

class Rewriter {
 public:
  Rewriter(const RailMap& map, const std::function<Schedule(int)>& direct, int position,
           Bytes smallest_chunk)
      : map_(map), position_(position), smallest_chunk_(smallest_chunk) {
    for (const int mate : map.host_mates(position)) {
      directs_[mate] = direct(mate);
      staging_end_[mate] = directs_[mate].buffer_size;
    }
  }

  /// Every rank of a host walks all their schedules in one order, and so knows where each message
  /// is staged.
  Schedule rewrite() && {
    for (const auto& [mate, schedule] : directs_) {
      if (mate == position_)
        keep_own(schedule);
      else
        forward_for(mate, schedule);
    }
    draft_.buffer_size = staging_end_[position_];
    draft_.outcomes = std::move(directs_[position_].outcomes);
    sort_steps();
    return std::move(draft_);
  }

 private:
  StepId add(Step step, const Label& label, int chunk) {
    orders_.push_back(
        {label.round, !step.is_message(), label.serial, chunk, label.source, label.destination});
    step.round = label.round;
    draft_.steps.push_back(std::move(step));
    return static_cast<StepId>(draft_.steps.size() - 1);
  }

  Range stage(int forwarder, Bytes size) {
    staging_end_[forwarder] += size;
    return {staging_end_[forwarder] - size, size};
  }

  void keep_own(const Schedule& schedule) {
    Labeller labeller(position_);
    std::vector<Steps> became;
    for (Step step : schedule.steps) {
      Steps after;
      for (const StepId earlier : step.after)
        after.insert(after.end(), became[earlier].begin(), became[earlier].end());
      step.after = std::move(after);
      if (step.is_message())
        became.push_back(add_own_message(step, labeller.next(step)));
      else
        became.push_back({add(step, {.round = step.round}, 0)});
    }
  }

  Steps add_own_message(const Step& step, const Label& label) {
    const int forwarder = map_.last_sender(label.source, label.destination);
    if (forwarder == label.source) return {add(step, label, 0)};
    const bool sends = step.kind == Step::Kind::send;
    const Range staged = sends ? stage(forwarder, step.range.size) : Range{};
    const int chunks = chunks_of(step.range.size, smallest_chunk_);
    Steps added;
    for (int chunk = 0; chunk < chunks; ++chunk)
      added.push_back(add({step.kind, forwarder, step.range.part(chunk, chunks),
                           staged.part(chunk, chunks).offset, step.after},
                          label, chunk));
    return added;
  }

  void forward_for(int source, const Schedule& schedule) {
    Labeller labeller(source);
    for (const Step& step : schedule.steps) {
      if (step.kind != Step::Kind::send) continue;
      const Label label = labeller.next(step);
      const int forwarder = map_.last_sender(source, step.peer);
      if (forwarder == source) continue;
      const Range staged = stage(forwarder, step.range.size);
      if (forwarder != position_) continue;
      const int chunks = chunks_of(staged.size, smallest_chunk_);
      for (int chunk = 0; chunk < chunks; ++chunk) {
        const Range part = staged.part(chunk, chunks);
        const StepId arrived = add({Step::Kind::receive, source, part}, label, chunk);
        const Bytes lands_at = step.other_offset + part.offset - staged.offset;
        add({Step::Kind::send, step.peer, part, lands_at, {arrived}}, label, chunk);
      }
    }
  }

  void sort_steps() {
    Steps old_ids(draft_.steps.size());
    std::iota(old_ids.begin(), old_ids.end(), 0);
    std::ranges::stable_sort(old_ids, [&](StepId one, StepId other) {
      return orders_[one].key() < orders_[other].key();
    });
    Steps new_ids(old_ids.size());
    for (StepId id = 0; id < old_ids.size(); ++id) new_ids[old_ids[id]] = id;
    std::vector<Step> sorted;
    sorted.reserve(old_ids.size());
    for (const StepId old_id : old_ids) {
      Step& step = sorted.emplace_back(std::move(draft_.steps[old_id]));
      for (StepId& earlier : step.after) earlier = new_ids[earlier];
    }
    draft_.steps = std::move(sorted);
  }

  const RailMap& map_;
  int position_;
  Bytes smallest_chunk_;
  std::map<int, Schedule> directs_;
  std::map<int, Bytes> staging_end_;
  Schedule draft_;
  std::vector<Order> orders_;  ///< for each step of the draft
};

}  // namespace

RailMap::RailMap(std::vector<Spot> spots) : spots_(std::move(spots)) {
  for (int position = 0; position < std::ssize(spots_); ++position)
    by_host_[spots_[position].host].push_back(position);
}

std::optional<int> RailMap::sender_on(int rail, int source) const {
  if (spots_[source].rail == rail) return source;
  for (const int mate : host_mates(source))
    if (spots_[mate].rail == rail) return mate;
  return std::nullopt;
}

int RailMap::last_sender(int source, int destination) const {
  if (spots_[source].host == spots_[destination].host) return source;
  const auto sender = sender_on(spots_[destination].rail, source);
  if (!sender) throw std::logic_error("the job has no rank to forward a message");
  return *sender;
}

Schedule route_by_rail(const RailMap& map, const std::function<Schedule(int)>& direct, int position,
                       bool has_few_copies) {
  return Rewriter(map, direct, position, has_few_copies ? large_copy : 128 * kibibyte).rewrite();
}

}  // namespace crosstalk
