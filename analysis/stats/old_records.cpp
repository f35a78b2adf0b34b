#include "analysis/stats/old_records.hpp"

#include <algorithm>
#include <cstdint>

#include "core/text.hpp"
#include "plan/transport_options.hpp"

namespace crosstalk {
namespace {

/// A closed list: every later transport records its protocol.
Protocol protocol_of_old(std::string_view transport) {
  if (transport == "verbs") return Protocol::rdma;
  if (transport == "tcp") return Protocol::tcp;
  return transport == "shm" ? Protocol::memory : Protocol::library;
}

/// /jobs/work has each dimension above 1 as "dp 8 of 4096 bytes 2 times". A bad number becomes -1,
/// which `recorded_dimensions` refuses.
void add_old_dimensions(RecordHeader& header, int job) {
  const auto count = [](std::string_view text) {
    return static_cast<int>(std::clamp<std::int64_t>(to_integer(text).value_or(-1), -1, INT32_MAX));
  };
  for (const auto part : split(header.jobs[job].work, ','))
    if (const auto said = words(part); said.size() == 7 && said[6] == "times")
      header.dimensions.push_back({job, std::string(said[0]), count(said[1]),
                                   to_integer(said[3]).value_or(-1), count(said[5])});
}

}  // namespace

void migrate_old_record(RecordHeader& header) {
  for (JobRow& job : header.jobs)
    if (!job.protocol) job.protocol = name_of(protocol_of_old(job.transport));
  if (!header.dimensions.empty()) return;
  for (int job = 0; job < std::ssize(header.jobs); ++job) add_old_dimensions(header, job);
}

}  // namespace crosstalk
