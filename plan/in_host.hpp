#pragma once

#include "plan/forecast.hpp"
#include "plan/keys.hpp"

// Whether the stages inside a job's hosts move data.
namespace crosstalk {

/// Reads the key `in_host`. `auto` is left open until the rate inside hosts is known.
void resolve_in_host(Job& job, const Settings& settings, const Cluster& cluster);

/// Whether copies inside hosts, or their launches, would keep the job from filling links that need
/// `wire_s` for an iteration.
bool copies_set_pace(const Job& job, Bytes in_host, std::optional<Rate> rate, double wire_s);
bool launches_set_pace(double launches_s, double wire_s);

/// The jobs, by `Plan::job_row`, for which `auto` means `skip`.
std::vector<int> jobs_to_skip(const Plan& plan, const Cluster& cluster,
                              const Conditions& conditions);

/// Makes those of `rows` that have `auto` skip.
void skip_in_host(Plan& plan, const Cluster& cluster, const std::vector<int>& rows);

}  // namespace crosstalk
