#include "bench/watch/rank_state.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {

std::string encode(const RankState& state) {
  std::string counts;
  for (const MessageCount& each : state.counts)
    counts +=
        fmt::format("{} {:d} {} {:d} ", each.peer, each.outgoing, each.count, each.is_awaited);
  return fmt::format("{1}{0}{2:d}{0}{3}{0}{4:d}{0}{5}{0}{6}{0}{7}{0}{8}{0}{9}{0}{10}{0}", '\x1f',
                     state.stage, state.uses_nic, state.waited_s, state.is_overdue, state.failure,
                     state.failed_s_ago, state.nic_fault, state.nic_fault_s, counts,
                     state.last_steps);
}

std::optional<RankState> decode_rank_state(std::string_view text) {
  const auto parts = split(text, '\x1f');
  if (parts.size() != 11) return std::nullopt;
  const auto real = [&](std::size_t index) { return to_real(parts[index]).value_or(0); };
  RankState state{RankState::Answer::given,
                  std::string(parts[0]),
                  parts[1] == "1",
                  real(2),
                  parts[3] == "1",
                  std::string(parts[4]),
                  real(5),
                  std::string(parts[6]),
                  real(7),
                  {},
                  std::string(parts[9])};
  const auto counts = words(parts[8]);
  for (std::size_t i = 0; i + 3 < counts.size(); i += 4)
    state.counts.push_back({static_cast<int>(to_integer(counts[i]).value_or(0)),
                            counts[i + 1] == "1", to_integer(counts[i + 2]).value_or(0),
                            counts[i + 3] == "1"});
  return state;
}

}  // namespace crosstalk
