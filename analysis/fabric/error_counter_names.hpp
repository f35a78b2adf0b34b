#pragma once

#include <optional>
#include <string_view>

namespace crosstalk {

/// What a port's counter says of its link.
enum class PortCounterKind { flaps, errors, discards, raw_ber, corrected_ber, answers };

struct PortCounterMeaning {
  PortCounterKind kind;
  double sticks_at = 0;  ///< the count at which it stops, if it does
};

/// By a table of whole names, in any case and with any punctuation. An exporter's prefix and a
/// final `_total` are passed over. Nothing for a counter that says nothing of a link's health.
std::optional<PortCounterMeaning> meaning_of_port_counter(std::string_view name);

}  // namespace crosstalk
