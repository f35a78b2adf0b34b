#include "bench/wire.hpp"

#include <nlohmann/json.hpp>

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& packed, const std::optional<Value>& value) {
    packed = value ? json(*value) : json();
  }
  static void from_json(const json& packed, std::optional<Value>& value) {
    value = packed.is_null() ? std::nullopt : std::optional(packed.get<Value>());
  }
};

namespace crosstalk {

// NOLINTBEGIN(misc-use-internal-linkage): the library's macro declares them
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MessageCount, peer, outgoing, count, is_awaited)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankState, stage, uses_nic, waited_s, is_overdue, failure,
                                   failed_s_ago, nic_fault, nic_fault_s, counts, last_steps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fact, subject, name, value, absent_because, if_it_differs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, code, severity, subjects, summary, advice)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkup, facts, findings)
// NOLINTEND(misc-use-internal-linkage)

static void to_json(nlohmann::json& packed, const CounterRow& row) {
  std::apply([&](const auto&... each) { (packed.push_back(row.*each.field), ...); },
             CounterRow::columns());
}

static void from_json(const nlohmann::json& packed, CounterRow& row) {
  std::size_t next = 0;
  std::apply([&](const auto&... each) { (packed.at(next++).get_to(row.*each.field), ...); },
             CounterRow::columns());
}

template <class Value>
std::string to_wire(const Value& value) {
  std::string bytes;
  nlohmann::json::to_msgpack(value, bytes);
  return bytes;
}

template <class Value>
std::optional<Value> from_wire(std::string_view bytes) {
  try {
    return nlohmann::json::from_msgpack(bytes).get<Value>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

template std::string to_wire(const RankState&);
template std::string to_wire(const Checkup&);
template std::string to_wire(const std::vector<CounterRow>&);
template std::optional<RankState> from_wire(std::string_view);
template std::optional<Checkup> from_wire(std::string_view);
template std::optional<std::vector<CounterRow>> from_wire(std::string_view);

}  // namespace crosstalk
