#include <sched.h>

#include <memory>

#include "lab/provider/objects.hpp"

using namespace crosstalk::roce;

int crosstalk::roce::poll_cq(ibv_cq* cq, int most, ibv_wc* completions) {
  Cq& queue = *static_cast<Cq*>(cq);
  Context& context = context_of(cq->context);
  const std::scoped_lock held(context.lock);
  const auto capacity = static_cast<std::uint32_t>(queue.ring.size());
  int count = 0;
  while (count < most) {
    Cqe& entry = queue.ring[queue.consumed % capacity];
    if (std::atomic_ref(entry.lap).load() != lap_of(queue.consumed, capacity)) break;
    // The entries of a queue pair go with it.
    if (const auto pair = context.pairs.find(entry.completion.qp_num);
        pair != context.pairs.end()) {
      (entry.is_send ? pair->second->sends : pair->second->receives).retired = entry.retired;
      completions[count++] = entry.completion;
    }
    ++std::atomic_ref(queue.consumed);
  }
  // This NIC runs on the CPUs, and a program that spins would take them from it.
  if (count == 0) ::sched_yield();
  return count;
}

int crosstalk::roce::request_notification(ibv_cq* cq, int solicited_only) {
  if (solicited_only != 0) return refuse(EOPNOTSUPP);
  Context& context = context_of(cq->context);
  const std::scoped_lock held(context.lock);
  context.post(ArmCq{cq->handle, static_cast<Cq*>(cq)->consumed});
  return 0;
}

ibv_comp_channel* ibv_create_comp_channel(ibv_context* context) {
  auto channel = std::make_unique<Channel>();
  channel->context = context;
  channel->fd = channel->events.reading.get();
  return channel->fd < 0 ? nullptr : channel.release();
}

int ibv_destroy_comp_channel(ibv_comp_channel* channel) {
  if (channel->refcnt > 0) return refuse(EBUSY);
  delete static_cast<Channel*>(channel);
  return 0;
}

ibv_cq* ibv_create_cq(ibv_context* context, int cqe, void* cq_context, ibv_comp_channel* channel,
                      int comp_vector) {
  if (cqe < 1 || cqe > max_cq_entries || comp_vector != 0) return refuse_to_make(EINVAL);
  Context& own = context_of(context);
  const std::scoped_lock held(own.lock);
  auto queue = std::make_unique<Cq>();
  queue->ring.resize(cqe);
  const Reply reply =
      own.call(CreateCq{reinterpret_cast<std::uintptr_t>(queue->ring.data()),
                        reinterpret_cast<std::uintptr_t>(&queue->consumed),
                        static_cast<std::uint32_t>(cqe), channel != nullptr ? channel->fd : -1});
  if (reply.error != 0) return nullptr;
  static_cast<ibv_cq&>(*queue) = {context, channel, cq_context, reply.handle, cqe};
  if (channel != nullptr) ++channel->refcnt;
  return own.queues[reply.handle] = queue.release();
}

/// libibverbs would wait for ever for events that are not acknowledged. This refuses.
int ibv_destroy_cq(ibv_cq* cq) {
  auto* queue = static_cast<Cq*>(cq);
  Context& context = context_of(cq->context);
  const std::scoped_lock held(context.lock);
  if (queue->users > 0 || queue->unacknowledged_events != 0) return refuse(EBUSY);
  context.call(DestroyCq{cq->handle});
  context.queues.erase(cq->handle);
  if (cq->channel != nullptr) --cq->channel->refcnt;
  delete queue;
  return 0;
}

int ibv_get_cq_event(ibv_comp_channel* channel, ibv_cq** cq, void** cq_context) {
  Context& context = context_of(channel->context);
  for (Event event{}; static_cast<Channel*>(channel)->events.take(event);) {
    const std::scoped_lock held(context.lock);
    *cq = claim_event(context.queues, event.object);
    if (*cq == nullptr) continue;
    *cq_context = (*cq)->cq_context;
    return 0;
  }
  return -1;
}

void ibv_ack_cq_events(ibv_cq* cq, unsigned int nevents) {
  const std::scoped_lock held(context_of(cq->context).lock);
  static_cast<Cq*>(cq)->unacknowledged_events -= nevents;
}
