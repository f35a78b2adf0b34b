#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "patterns/demand.hpp"
#include "patterns/rail_routing.hpp"
#include "topology/locations.hpp"

namespace crosstalk {

/// Each sender sends `bytes` to each receiver on another host. Both are positions. Where traffic
/// is forwarded the senders are the forwarders, listed once for each rank that they send for.
struct Bundle {
  std::vector<int> senders;
  std::vector<int> receivers;
  Bytes bytes = 0;
};

/// A job's traffic, and where its positions are.
struct PlacedDemand {
  const Demand& demand;
  std::vector<Location> locations;
  const RailMap* rails = nullptr;  ///< where traffic changes rails only inside a host

  /// Gives `visit` the payload between hosts, at a cost in ranks rather than in pairs.
  /// `sources[i]` is whose bytes the bundle's sender i sends.
  void for_each_bundle(
      const std::function<void(const Bundle&, const std::vector<int>& sources)>& visit) const;
};

/// Counts by a small number, and is cleared in the time that it took to fill.
class Tally {
 public:
  void add(int key) {
    if (key >= std::ssize(counts_)) counts_.resize(2 * static_cast<std::size_t>(key) + 1);
    if (counts_[key]++ == 0) keys_.push_back(key);
  }
  [[nodiscard]] std::int64_t operator[](int key) const {
    return key < std::ssize(counts_) ? counts_[key] : 0;
  }
  [[nodiscard]] const std::vector<int>& keys() const { return keys_; }

  /// Starts again, with the `key` of each of `items`.
  template <class Key>
  void count(const std::vector<int>& items, Key key) {
    for (const int old : keys_) counts_[old] = 0;
    keys_.clear();
    for (const int item : items) add(key(item));
  }

 private:
  std::vector<int> counts_;
  std::vector<int> keys_;
};

}  // namespace crosstalk
