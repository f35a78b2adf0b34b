#include "bench/engine/schedule_transfer.hpp"

#include <map>

#include "core/error.hpp"

namespace crosstalk {

ScheduleTransfer::ScheduleTransfer(const Schedule& schedule, Arena& arena, Connections& connections,
                                   MessageLog* messages, MessageLog* marks)
    : arena_(arena),
      connections_(connections),
      messages_(messages),
      marks_(marks),
      nodes_(schedule.steps.size()),
      waits_at_start_(nodes_.size()),
      waits_(nodes_.size(), ended),
      ready_(nodes_.size()) {
  std::map<std::pair<int, bool>, int> channel_of;
  for (const Channel& channel : channels_of(schedule))
    channel_of.emplace(std::pair(channel.peer, channel.outgoing), channel_of.size());
  std::vector<Steps> on_channel(channel_of.size());
  std::vector<Steps> followers(nodes_.size());

  for (StepId id = 0; id < nodes_.size(); ++id) {
    const Step& step = schedule.steps[id];
    nodes_[id] = {.post = {.step = id, .lands_at = step.other_offset},
                  .peer = step.peer,
                  .is_marked = marks != nullptr && step.mark >= 0,
                  .length = step.length};
    Steps after = step.after;
    if (step.is_message()) {
      const int channel = channel_of.at({step.peer, step.kind == Step::Kind::send});
      nodes_[id].post.channel = channel;
      Steps& earlier = on_channel[channel];
      if (!earlier.empty()) {
        nodes_[earlier.back()].next_on_channel = id;
        ++waits_at_start_[id];
      }
      if (earlier.size() >= Connections::depth)
        after.push_back(earlier[earlier.size() - Connections::depth]);
      earlier.push_back(id);
    }
    for (const StepId awaited : after) followers[awaited].push_back(id);
    waits_at_start_[id] += static_cast<std::int32_t>(after.size());
    if (waits_at_start_[id] == 0) roots_.push_back(id);
  }

  for (StepId id = 0; id < nodes_.size(); ++id) {
    nodes_[id].first_follower = static_cast<std::uint32_t>(followers_.size());
    followers_.insert(followers_.end(), followers[id].begin(), followers[id].end());
    nodes_[id].end_follower = static_cast<std::uint32_t>(followers_.size());
  }
  computing_.reserve(std::ranges::count(schedule.steps, Step::Kind::compute, &Step::kind));
  resize_steps(schedule);
}

void ScheduleTransfer::resize_steps(const Schedule& schedule) {
  for (StepId id = 0; id < nodes_.size(); ++id) {
    const Step& step = schedule.steps[id];
    nodes_[id].post.range = step.range;
    nodes_[id].kind = step.kind;
    nodes_[id].is_payload_send = step.kind == Step::Kind::send && step.range.size > 0 ? 1 : 0;
  }
}

void ScheduleTransfer::begin(bool reduce) {
  reduce_ = reduce;
  ++iteration_;
  unfinished_ = nodes_.size();
  std::ranges::copy(waits_at_start_, waits_.begin());
  for (const StepId root : roots_) ready_[ready_count_++] = root;
  run_ready();
}

Duration ScheduleTransfer::tend_compute(Duration poll_timeout) {
  while (!computing_.empty()) {
    const auto first = std::ranges::min_element(computing_);
    const auto [over, step] = *first;
    if (const Duration left = over - now(); left > Duration::zero()) {
      if (left >= poll_timeout) return poll_timeout;
      // A transport sleeps in whole milliseconds.
      nap();
      return Duration::zero();
    }
    computing_.erase(first);
    if (nodes_[step].is_marked) marks_->add(iteration_, step);
    end(step);
    // A GPU goes straight on, however late this thread looks.
    run_ready(over);
  }
  return poll_timeout;
}

bool ScheduleTransfer::advance(Duration poll_timeout) {
  if (!computing_.empty()) poll_timeout = tend_compute(poll_timeout);
  for (const StepId step :
       connections_.progress(unfinished_ == 0 ? Duration::zero() : poll_timeout)) {
    last_ended_[ended_messages_++ % last_ended_.size()] = step;
    sending_ -= nodes_[step].is_payload_send;
    if (messages_ != nullptr && nodes_[step].kind == Step::Kind::receive)
      messages_->add(iteration_, step);
    end(step);
  }
  run_ready();
  return unfinished_ == 0;
}

void ScheduleTransfer::release(StepId step) {
  if (--waits_[step] == 0) ready_[ready_count_++] = step;
}

void ScheduleTransfer::end(StepId step) {
  waits_[step] = ended;
  --unfinished_;
  const Node& node = nodes_[step];
  for (auto i = node.first_follower; i != node.end_follower; ++i) release(followers_[i]);
}

void ScheduleTransfer::run_local(StepId step, std::optional<Time> since) {
  const Node& node = nodes_[step];
  if (node.length > Duration::zero()) {
    computing_.emplace_back(since.value_or(now()) + node.length, step);
    return;
  }
  if (node.kind == Step::Kind::reduce && reduce_) arena_.add(node.post.range, node.post.lands_at);
  if (node.is_marked) marks_->add(iteration_, step);
  end(step);
}

void ScheduleTransfer::run_ready(std::optional<Time> since) {
  for (std::size_t i = 0; i < ready_count_; ++i) {
    const Node& node = nodes_[ready_[i]];
    if (node.kind == Step::Kind::send || node.kind == Step::Kind::receive) {
      sending_ += node.is_payload_send;
      if (messages_ != nullptr && node.kind == Step::Kind::send)
        messages_->add(iteration_, ready_[i]);
      connections_.post(node.post);
      if (node.next_on_channel != none) release(node.next_on_channel);
      continue;
    }
    run_local(ready_[i], since);
  }
  ready_count_ = 0;
}

std::vector<MessageCount> ScheduleTransfer::message_counts() const {
  std::vector<MessageCount> counts;
  for (StepId id = 0; id < nodes_.size(); ++id) {
    const Node& node = nodes_[id];
    const bool outgoing = node.kind == Step::Kind::send;
    if (!outgoing && node.kind != Step::Kind::receive) continue;
    if (node.post.channel >= std::ssize(counts)) counts.resize(node.post.channel + 1);
    MessageCount& each = counts[node.post.channel];
    const bool has_happened = waits_[id] == ended || (outgoing && waits_[id] == 0);
    each = {node.peer, outgoing, each.count + iteration_ + (has_happened ? 2 : 1),
            each.is_awaited || waits_[id] == 0};
  }
  return counts;
}

std::string ScheduleTransfer::last_steps(const std::vector<int>& ranks) const {
  std::string text = fmt::format("in iteration {}", iteration_);
  for (auto i = ended_messages_ - std::min(ended_messages_, last_ended_.size());
       i < ended_messages_; ++i) {
    const Node& node = nodes_[last_ended_[i % last_ended_.size()]];
    const bool outgoing = node.kind == Step::Kind::send;
    text +=
        fmt::format(", {} {} {} rank {}", outgoing ? "sent" : "got",
                    format_size(node.post.range.size), outgoing ? "to" : "from", ranks[node.peer]);
  }
  return text;
}

}  // namespace crosstalk
