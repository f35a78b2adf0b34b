#pragma once

#include <functional>
#include <vector>

#include "bench/bootstrap/communicator.hpp"

namespace crosstalk {

/// Lets rank 0 run plain sequential code, while the other ranks join in each collective step that
/// it calls.
class LeaderCalls {
 public:
  explicit LeaderCalls(const Communicator& world) : world_(world) {}

  /// Every rank adds the same steps in the same order. When rank 0 calls what this gives, all ranks
  /// run `step` with its request.
  template <class Request, class Step>
  auto add(Step step) {
    const int number = static_cast<int>(followers_.size());
    const auto join = [this, step](Request request) {
      world_.broadcast(request);
      return step(request);
    };
    followers_.emplace_back([join] { join(Request{}); });
    return [this, join, number](Request request) {
      announce(number);
      is_in_step_ = true;
      auto result = join(std::move(request));
      is_in_step_ = false;
      return result;
    };
  }

  /// Collective. Runs `lead` on rank 0, and only it may call the steps.
  void run(const std::function<void()>& lead) const;

 private:
  /// Rank 0 gives its own, and the others hear it.
  int announce(int step) const;

  const Communicator& world_;
  std::vector<std::function<void()>> followers_;
  bool is_in_step_ = false;
};

}  // namespace crosstalk
