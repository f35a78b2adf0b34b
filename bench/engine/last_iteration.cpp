#include "bench/engine/last_iteration.hpp"

#include <algorithm>

namespace crosstalk {

std::optional<bool> VoteAfterWindow::may_run(std::int64_t iteration, bool window_is_over) {
  if (!window_is_over) {
    begun_ = iteration + 1;
    return true;
  }
  tend(window_is_over);
  if (!total_) return std::nullopt;
  return iteration < *total_;
}

void VoteAfterWindow::tend(bool window_is_over) {
  if (!window_is_over || total_) return;
  if (!has_voted_) reduction_.cast({begun_});
  has_voted_ = true;
  if (const auto result = reduction_.result()) total_ = result->front();
}

std::optional<bool> VoteAtCheckpoints::may_run(std::int64_t iteration, bool window_is_over) {
  constexpr Duration spacing = std::chrono::milliseconds(50);
  constexpr std::int64_t fastest_growth = 4;
  if (iteration < checkpoint_) return true;

  std::int64_t wanted_stride = 1;
  if (iteration > 0) {
    const auto result = reduction_.result();
    if (!result) return std::nullopt;
    const auto [stop, agreed_stride] = *result;
    if (stop != 0) return false;
    const Duration each = std::max((now() - last_checkpoint_) / stride_, Duration(1));
    wanted_stride = std::clamp<std::int64_t>(spacing / each, 1, fastest_growth * stride_);
    stride_ = agreed_stride;
  }
  reduction_.cast({window_is_over ? 1 : 0, wanted_stride});
  checkpoint_ = iteration + stride_;
  last_checkpoint_ = now();
  return true;
}

}  // namespace crosstalk
