#pragma once

#include <deque>

#include "bench/bootstrap/communicator.hpp"
#include "watch/readings.hpp"

namespace crosstalk {

/// Carries readings to rank 0, and its word to stop to the others. Nothing in it waits for a host,
/// so one that hangs costs only its own readings.
class ReadingPost {
 public:
  explicit ReadingPost(const Communicator& world) : world_(world) {}

  // On the other ranks:
  [[nodiscard]] bool can_send() { return has_ended(sending_); }
  void send(const std::vector<Readings>& readings);
  [[nodiscard]] bool is_told_to_stop() const;

  // On rank 0:
  [[nodiscard]] std::vector<Readings> receive();
  void tell_to_stop() const;

 private:
  struct Arrival {
    std::vector<char> bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  const Communicator& world_;
  std::string outgoing_;
  MPI_Request sending_ = MPI_REQUEST_NULL;
  std::map<int, std::deque<Arrival>> arrivals_;  ///< by rank
};

}  // namespace crosstalk
