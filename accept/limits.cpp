#include "accept/limits.hpp"

#include <array>

#include "analysis/reports/verdict/recorded_verdict.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "record/notes.hpp"

namespace crosstalk {

void Limits::take_from(std::vector<std::string>& sets) {
  constexpr auto shares = std::to_array<std::pair<std::string_view, double Limits::*>>(
      {{"min_bandwidth", &Limits::min_bandwidth},
       {"min_line_rate", &Limits::min_line_rate},
       {"min_host_speed", &Limits::min_host_speed},
       {"max_loss", &Limits::max_loss},
       {"min_nccl", &Limits::min_nccl}});
  const auto take = [&](std::string_view text) {
    const Assignment given = parse_assignment(text);
    const std::string key = lower(given.key);
    for (const auto& [name, field] : shares)
      if (name == key) {
        this->*field = parse_percentage(given.value);
        if (this->*field > 1) throw InputError("it is at most 100%");
        return true;
      }
    if (key == "min_nccl_busbw") {
      min_nccl_busbw = parse_rate(given.value).bytes_per_second();
      return true;
    }
    if (key != "max_latency") return false;
    max_latency = to_real(given.value).value_or(0);
    if (max_latency < 1) throw InputError("it is a factor of 1 or more, such as 2.1");
    return true;
  };
  std::erase_if(sets, [&](const std::string& text) {
    return located("--set " + text, [&] { return take(text); });
  });
}

void Limits::take_baseline(const RecordHeader& earlier) {
  usual_rate_bps = to_real(earlier.fact(usual_rate_key));
  usual_latency_s = to_real(earlier.fact(usual_latency_key));
  if (!usual_rate_bps)
    throw InputError("it has no pair bandwidths; give a record that `accept` wrote");
  const auto verdict = recorded_verdict(earlier);
  if (!(verdict ? verdict->passed() : earlier.fact(verdict_key).starts_with("PASS")))
    throw InputError("that run did not pass, so it is no yardstick; give one that passed. {}",
                     earlier.fact(verdict_key));
  for (const NoteRow& note : earlier.notes)
    if (note.code == codes::nccl_allreduce.name()) nccl_evidence = finding_of(note).evidence;
}

}  // namespace crosstalk
