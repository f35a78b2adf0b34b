#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "bench/wire.hpp"
#include "core/units.hpp"

namespace crosstalk {

/// Whether a request has ended. It also lets MPI make progress.
bool has_ended(MPI_Request& request);
/// Waits asleep, since MPI's own waits spin and would take the core from a rank at work.
void sleep_until_ended(MPI_Request& request);

/// Some ranks, and the collective calls that coordinate them outside a window.
class Communicator {
 public:
  static Communicator world();

  Communicator(Communicator&& other) noexcept;
  Communicator& operator=(Communicator&& other) noexcept;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_first() const { return rank_ == 0; }

  /// The ranks that give the same `colour`, ordered by `key`.
  [[nodiscard]] Communicator split(int colour, int key = 0) const;
  [[nodiscard]] Communicator split_by_host() const;

  void barrier() const;
  /// Calls `meanwhile` while it waits, for a transport that moves only when it is called.
  void barrier(const std::function<void()>& meanwhile) const;
  [[nodiscard]] std::int64_t max(std::int64_t value) const;
  [[nodiscard]] std::int64_t min(std::int64_t value) const { return -max(-value); }
  /// The largest of each.
  void max(std::span<std::int64_t> values) const;
  void sum(std::span<double> values) const;
  // These take any value that wire.hpp does.

  /// From the first rank.
  template <class Value>
  void broadcast(Value& value) const {
    std::string bytes = broadcast_bytes(is_first() ? to_wire(value) : "");
    if (!is_first()) value = from_wire<Value>(std::move(bytes));
  }

  /// Empty except on the first rank.
  template <class Value>
  [[nodiscard]] std::vector<Value> gather(const Value& value) const {
    return all_from_wire<Value>(gather_bytes(to_wire(value)));
  }

  /// Up a tree and down again. Open MPI's own would connect every rank to every other.
  template <class Value>
  [[nodiscard]] std::vector<Value> allgather(const Value& value) const {
    return all_from_wire<Value>(broadcast_bytes(gather_bytes(to_wire(value))));
  }

  /// Sends each value to the rank that is its key, which must do likewise, and gives the answers.
  /// If it `relays`, every rank must call it, and each then talks to 2 log2(size) others at the
  /// most.
  template <class Value>
  [[nodiscard]] std::map<int, Value> exchange(const std::map<int, Value>& values,
                                              bool relays = false) const {
    std::map<int, std::string> sent;
    for (const auto& [peer, value] : values) sent[peer] = to_wire(value);
    std::map<int, Value> answers;
    for (auto& [peer, bytes] : relays ? relay_bytes(sent) : exchange_bytes(sent))
      answers[peer] = from_wire<Value>(std::move(bytes));
    return answers;
  }

  /// Brings every rank's rows to the first, in rank order and in batches, so that no rank ever
  /// holds them all. They travel up a binomial tree, so a rank hears from at most log2(size)
  /// others. `row_at(i)` makes this rank's rows; `take(batch)` runs on the first rank.
  template <class RowAt, class Take>
  void collect(std::int64_t count, RowAt row_at, Take take) const {
    using Row = decltype(row_at(count));
    static_assert(std::is_trivially_copyable_v<Row>);
    constexpr std::size_t rows_per_batch = 4 * mebibyte / sizeof(Row);
    std::vector<Row> batch;
    const auto pass_on = [&](bool is_last) {
      if (!is_first())
        send_to_parent(std::as_bytes(std::span(batch)), is_last);
      else if (!batch.empty())
        take(batch);
      batch.clear();
    };
    for (std::int64_t row = 0; row < count; ++row) {
      if (batch.size() == rows_per_batch) pass_on(false);
      batch.push_back(row_at(row));
    }
    receive_from_children([&](std::size_t bytes) {
      const std::size_t rows = bytes / sizeof(Row);
      if (batch.size() + rows > rows_per_batch) pass_on(false);
      batch.resize(batch.size() + rows);
      return static_cast<void*>(std::span(batch).last(rows).data());
    });
    pass_on(true);
  }

 private:
  explicit Communicator(MPI_Comm comm);

  [[nodiscard]] std::string broadcast_bytes(std::string bytes) const;
  /// All ranks' in their order, on the first.
  [[nodiscard]] std::string gather_bytes(const std::string& own) const;
  [[nodiscard]] std::map<int, std::string> exchange_bytes(
      const std::map<int, std::string>& texts) const;
  [[nodiscard]] std::map<int, std::string> relay_bytes(
      const std::map<int, std::string>& texts) const;
  [[nodiscard]] std::string receive_bytes(int peer, int tag) const;
  void send_to_parent(std::span<const std::byte> batch, bool is_last) const;
  /// `make_room` says where a batch of so many bytes should go.
  void receive_from_children(const std::function<void*(std::size_t)>& make_room) const;

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace crosstalk
