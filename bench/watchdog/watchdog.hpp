#pragma once

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>

#include "bench/host/ticker.hpp"
#include "bench/transports/nic_event.hpp"
#include "bench/watchdog/diagnosis.hpp"
#include "bench/watchdog/side_channel.hpp"

namespace crosstalk {

/// A time for which this rank's link was down.
struct Flap {
  int rank = 0;
  Time began;
  Duration length{0};
};

/// Ends a launch that hangs, and says why. It needs neither MPI nor the fabric.
///
/// Each rank watches itself and the next. On any doubt it alarms the lowest rank that answers,
/// which asks all for their state, and either finds a cause or lets the run go on.
class Watchdog {
 public:
  /// Collective. The ranks' states go to `states_file`, if that is not empty, should it end the
  /// launch.
  Watchdog(const RankContext& context, std::filesystem::path states_file);

  /// What the user should know of its limits in this launch.
  [[nodiscard]] std::vector<Finding> notes() const;

  /// Runs `body`. If that fails on this rank alone, the launch ends with the failure's root.
  static void guard(const std::function<void()>& body);
  /// For such a failure. It returns only if the launch has not ended in a while.
  static void await_end(const std::exception& failure);

  /// While it lives, the rank that ends the launch first calls `save`, on the watchdog's thread,
  /// with the cause and the ranks at fault. The launcher's SIGTERM is then such an end too.
  class LastWords {
   public:
    using Save = std::function<void(const std::string& cause, const std::vector<int>& ranks)>;

    LastWords(Watchdog& watchdog, Save save);
    LastWords(const LastWords&) = delete;
    LastWords& operator=(const LastWords&) = delete;
    ~LastWords();

   private:
    Watchdog& watchdog_;
    void (*earlier_handler_)(int);
  };

  /// Whether another rank has ended the launch already, as while this one was frozen.
  [[nodiscard]] bool was_ended() const;

  /// Those that have ended since the last call.
  std::vector<Flap> take_flaps();
  /// The NIC also tells of flaps that are too short for the watchdog to see.
  void count_reported(const std::vector<NicEvent>& events) {
    link_changes_ += static_cast<int>(std::ranges::count_if(events, &NicEvent::is_link_change));
  }
  [[nodiscard]] int flap_count() const { return std::max<int>(flap_count_, link_changes_ / 2); }
  [[nodiscard]] const RankNames& names() const { return names_; }

 private:
  using Request = SideChannel::Request;

  RankState answer(Request request);
  void look();
  void watch_nic();
  bool next_rank_is_lost();
  void raise_alarm();
  std::vector<RankState> gather_states();
  void inquire();

  const RankContext& context_;
  std::filesystem::path states_file_;
  std::filesystem::file_time_type states_written_;  ///< by an earlier launch, if by any
  std::mutex last_words_mutex_;
  LastWords::Save last_words_;
  std::atomic<bool> has_last_words_ = false;
  int refusals_ = 0;  ///< in a row, by the next rank's host
  RankNames names_;
  std::mutex mutex_;
  std::string nic_fault_;
  Time nic_fault_began_;
  std::vector<Flap> flaps_;
  std::atomic<int> flap_count_ = 0;
  int link_changes_ = 0;
  std::atomic<bool> is_alarmed_ = false;
  bool is_connected_ = false;
  Time next_alarm_;
  Time next_heartbeat_;
  Time last_heard_ = now();
  SideChannel channel_;
  std::optional<Ticker> nic_ticker_;
  std::optional<Ticker> ticker_;
};

}  // namespace crosstalk
