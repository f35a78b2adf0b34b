#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/bootstrap/rank_state.hpp"
#include "core/checkup.hpp"
#include "record/counter_rows.hpp"

// What ranks send each other that holds text, as MessagePack, which takes any bytes.
namespace crosstalk {

/// For a `RankState`, a `Checkup`, or a vector of `CounterRow`.
template <class Value>
std::string to_wire(const Value& value);

/// Nothing where it was cut short, or is something else: a dead rank's port may have a new owner.
template <class Value>
std::optional<Value> from_wire(std::string_view bytes);

}  // namespace crosstalk
