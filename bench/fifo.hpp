#pragma once

#include <bit>
#include <cstddef>
#include <vector>

namespace crosstalk {

/// A queue that never allocates once it is made. Its user keeps within the capacity.
template <class Item>
class Fifo {
 public:
  explicit Fifo(std::size_t capacity) : items_(std::bit_ceil(capacity)), mask_(items_.size() - 1) {}

  void push(const Item& item) { at(pushed_++) = item; }
  Item pop() { return at(popped_++); }
  [[nodiscard]] Item& front() { return at(popped_); }
  [[nodiscard]] bool empty() const { return pushed_ == popped_; }

  // Counts since it was made. The items between them are in the queue.
  [[nodiscard]] std::size_t pushed() const { return pushed_; }
  [[nodiscard]] std::size_t popped() const { return popped_; }
  [[nodiscard]] Item& at(std::size_t count) { return items_[count & mask_]; }

 private:
  std::vector<Item> items_;
  std::size_t mask_;
  std::size_t pushed_ = 0;
  std::size_t popped_ = 0;
};

}  // namespace crosstalk
