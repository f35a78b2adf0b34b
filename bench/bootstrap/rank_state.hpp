#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace crosstalk {

/// The messages so far between a rank and one peer, one way.
struct MessageCount {
  int peer = 0;
  bool outgoing = false;
  std::int64_t count = 0;   ///< posted, or arrived
  bool is_awaited = false;  ///< one is posted and has not ended
};

/// What one rank's watchdog says when it is asked.
struct RankState {
  enum class Answer {
    given,
    refused,      ///< its host has no such process
    withheld,     ///< its host took the call, and the process said nothing
    unreachable,  ///< its host said nothing
  };

  Answer answer = Answer::given;
  std::string stage;
  bool uses_nic = false;  ///< it is connecting or transferring
  double waited_s = 0;    ///< for a transfer or for MPI
  bool is_overdue = false;
  std::string failure;  ///< why it has given up, if it has
  double failed_s_ago = 0;
  std::string stuck_call;  ///< into a driver or a file system, with its length
  bool is_stuck_in_driver = false;
  std::string nic_fault;
  double nic_fault_s = 0;
  std::vector<MessageCount> counts;  ///< once a transfer is late
  std::string last_steps;

  void serialize(auto& archive) {
    archive(answer, stage, uses_nic, waited_s, is_overdue, failure, failed_s_ago, stuck_call,
            is_stuck_in_driver, nic_fault, nic_fault_s, counts, last_steps);
  }
};

}  // namespace crosstalk
