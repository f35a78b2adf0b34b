#pragma once

#include <cstddef>
#include <functional>

namespace crosstalk {

/// Calls `work` once for each index below `count`, on the cores that this thread may use. A rank
/// that is bound to one core therefore keeps to it.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace crosstalk
