#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "bench/bootstrap/launch.hpp"
#include "bench/host/ticker.hpp"

namespace crosstalk {

/// Plain deadlines, until `rank_status.has_started`. There is one at a time.
class StartWatch {
 public:
  explicit StartWatch(const MpiStart& start);
  StartWatch(const StartWatch&) = delete;
  StartWatch& operator=(const StartWatch&) = delete;
  ~StartWatch();

  void mpi_has_started(int rank);
  /// Once a message has come from every rank.
  void ranks_have_met();

 private:
  Duration look();

  std::string advice_;
  Time begun_ = now();
  std::atomic<Time> unheard_since_;
  std::atomic<bool> is_first_ = false;
  bool has_warned_ = false;
  void (*earlier_handler_)(int) = nullptr;
  bool has_handler_ = false;
  std::optional<Ticker> ticker_;
};

}  // namespace crosstalk
