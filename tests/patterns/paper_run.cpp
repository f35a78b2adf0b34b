#include "patterns/paper_run.hpp"

#include <stdexcept>

namespace crosstalk {

PaperRun::PaperRun(const std::function<Schedule(int)>& schedule_of, const Workload& work,
                   Sends sends, bool moves_data)
    : sends_(sends), moves_data_(moves_data), random_(work.size), ranks_(work.ranks) {
  for (int rank = 0; rank < work.ranks; ++rank) {
    Rank& own = ranks_[rank];
    own.schedule = schedule_of(rank);
    own.cells.resize(moves_data ? own.schedule.buffer_size : 0);
    for (Bytes offset = 0; offset < own.cells.size(); ++offset)
      own.cells[offset] = initial(rank, offset);
    link_steps(rank);
  }
  while (!ready_.empty()) {
    std::swap(ready_[random_() % ready_.size()], ready_.back());
    const Place place = ready_.back();
    ready_.pop_back();
    begin(place);
  }
}

void PaperRun::link_steps(int rank) {
  Rank& own = ranks_[rank];
  const std::size_t count = own.schedule.steps.size();
  own.starts.resize(count);
  own.after_end.resize(count);
  own.after_begin.resize(count);
  unfinished_ += count;
  std::map<std::pair<int, Step::Kind>, StepId> latest;
  for (StepId id = 0; id < count; ++id) {
    const Step& step = at({rank, id});
    if (step.range.end() > own.schedule.buffer_size) throw std::logic_error("outside the buffer");
    own.waits.push_back(step.after.size());
    for (const StepId earlier : step.after) {
      if (earlier >= id) throw std::logic_error("a step waits for a later one");
      own.after_end[earlier].push_back(id);
    }
    if (step.is_message()) {
      const auto [entry, is_first] = latest.try_emplace({step.peer, step.kind}, id);
      if (!is_first) own.after_begin[std::exchange(entry->second, id)].push_back(id);
      own.waits.back() += is_first ? 0 : 1;
    }
    if (own.waits.back() == 0) ready_.push_back({rank, id});
  }
}

void PaperRun::release(int rank, const Steps& steps, Duration time) {
  for (const StepId step : steps) {
    start_of({rank, step}) = std::max(start_of({rank, step}), time);
    if (--ranks_[rank].waits[step] == 0) ready_.push_back({rank, step});
  }
}

void PaperRun::end(Place place) {
  --unfinished_;
  const Duration time = start_of(place) + at(place).length;
  length_ = std::max(length_, time);
  release(place.rank, ranks_[place.rank].after_end[place.step], time);
}

void PaperRun::deliver(Place send) {
  const Step& step = at(send);
  moved_[{send.rank, step.peer}] += step.range.size;
  for (Bytes i = 0; moves_data_ && i < step.range.size; ++i)
    ranks_[step.peer].cells.at(step.other_offset + i) = cells(send.rank)[step.range.offset + i];
  end(send);
}

void PaperRun::begin(Place place) {
  const Step& step = at(place);
  release(place.rank, ranks_[place.rank].after_begin[place.step], start_of(place));
  if (step.kind == Step::Kind::send) {
    if (sends_ == Sends::land_at_once) deliver(place);
    wires_[{place.rank, step.peer}].sends.push_back(place);
    return match(wires_[{place.rank, step.peer}]);
  }
  if (step.kind == Step::Kind::receive) {
    wires_[{step.peer, place.rank}].receives.push_back(place);
    return match(wires_[{step.peer, place.rank}]);
  }
  auto& own = ranks_[place.rank].cells;
  for (Bytes i = 0; moves_data_ && i < step.range.size; ++i)
    own[step.range.offset + i] += own.at(step.other_offset + i);
  end(place);
}

void PaperRun::match(Wire& wire) {
  if (wire.sends.empty() || wire.receives.empty()) return;
  const Step& send = at(wire.sends.front());
  const Step& receive = at(wire.receives.front());
  if (send.range.size != receive.range.size || send.other_offset != receive.range.offset ||
      send.round != receive.round)
    throw std::logic_error("a send and its receive disagree");
  const Duration met = std::max(start_of(wire.sends.front()), start_of(wire.receives.front()));
  start_of(wire.sends.front()) = start_of(wire.receives.front()) = met;
  if (sends_ == Sends::wait_for_receive) deliver(wire.sends.front());
  end(wire.receives.front());
  wire.sends.pop_front();
  wire.receives.pop_front();
}

}  // namespace crosstalk
