#pragma once

#include <numeric>
#include <vector>

namespace crosstalk {

/// Sets that are joined one pair at a time.
class DisjointSets {
 public:
  explicit DisjointSets(int size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int find(int item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }
  /// The item that stood for `one` stands for both.
  void join(int one, int other) { parents_[find(other)] = find(one); }

 private:
  std::vector<int> parents_;
};

}  // namespace crosstalk
