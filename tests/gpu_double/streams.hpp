#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

/// Runs its work in order on a thread of its own, which stands for the GPU and so is not bound to
/// the rank's CPUs.
struct CUstream_st {  // NOLINT(readability-identifier-naming)
 public:
  CUstream_st();
  CUstream_st(const CUstream_st&) = delete;
  CUstream_st& operator=(const CUstream_st&) = delete;
  ~CUstream_st();

  void push(std::function<void()> work);
  [[nodiscard]] bool is_idle() const { return unfinished_ == 0; }
  void synchronize() const;

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<std::function<void()>> work_;  ///< an empty one ends the thread
  std::atomic<int> unfinished_ = 0;
  std::thread thread_;
};

namespace gpu_double {

/// For null, the default stream.
CUstream_st& stream_of(cudaStream_t stream);
void synchronize_device();
/// A wait of the GPU's, which takes no CPU from a rank.
void pause_briefly();

/// The GPU of this thread, which must have chosen one.
int current_gpu();
/// How often the program has found an event not ready.
extern std::atomic<long> failed_queries;

}  // namespace gpu_double
