#include "streams.hpp"

#include <sched.h>
#include <sys/prctl.h>

#include <cstring>
#include <set>

#include "settings.hpp"

namespace gpu_double {
namespace {

std::mutex streams_mutex;
auto& all_streams = *new std::set<const CUstream_st*>;

}  // namespace

std::atomic<long> failed_queries = 0;

CUstream_st& stream_of(cudaStream_t stream) {
  current_gpu();
  if (stream != nullptr) return *stream;
  static auto& default_stream = *new CUstream_st;
  return default_stream;
}

void synchronize_device() {
  const std::scoped_lock lock(streams_mutex);
  for (const CUstream_st* stream : all_streams) stream->synchronize();
}

void pause_briefly() { std::this_thread::sleep_for(std::chrono::microseconds(20)); }

}  // namespace gpu_double

CUstream_st::CUstream_st() : thread_([this] { serve(); }) {
  const std::scoped_lock lock(gpu_double::streams_mutex);
  gpu_double::all_streams.insert(this);
}

CUstream_st::~CUstream_st() {
  push(nullptr);
  thread_.join();
  const std::scoped_lock lock(gpu_double::streams_mutex);
  gpu_double::all_streams.erase(this);
}

void CUstream_st::push(std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  if (work) ++unfinished_;
  work_.push_back(std::move(work));
  has_work_.notify_one();
}

void CUstream_st::synchronize() const {
  while (!is_idle()) gpu_double::pause_briefly();
}

void CUstream_st::serve() {
  cpu_set_t every_cpu;
  std::memset(&every_cpu, 0xff, sizeof every_cpu);
  ::sched_setaffinity(0, sizeof every_cpu, &every_cpu);
  ::prctl(PR_SET_TIMERSLACK, 1UL);
  for (;; --unfinished_) {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [&] { return !work_.empty(); });
    const std::function<void()> work = std::move(work_.front());
    work_.pop_front();
    lock.unlock();
    if (!work) return;
    work();
  }
}
