#pragma once

#include "analysis/stats/measurements.hpp"
#include "record/writer.hpp"
#include "support/scratch_folder.hpp"

namespace crosstalk {

/// One job, and no phases.
inline RecordHeader smallest_header() {
  return {.ranks = {{"h0", "eth0"}, {"h1", "eth0"}},
          .arms = {{"default"}},
          .jobs = {{.name = "job", .ranks = "0-1", .transport = "tcp"}}};
}

/// Writes a record, and reads it as `report` does.
inline Measurements written_and_read(const RecordHeader& header) {
  const ScratchFolder folder;
  RecordWriter(folder / "run.h5", header, Existing::keep).finish();
  return read_measurements(RecordReader(folder / "run.h5"));
}

}  // namespace crosstalk
