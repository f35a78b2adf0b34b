#pragma once

#include <string>

#include "analysis/reports/steering_report.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"

namespace crosstalk {

/// `--steering-out FILE` and `--steering-arm NAME`.
struct SteeringOption {
  std::string path;
  std::string arm;

  Argument path_argument() {
    return {"--steering-out", &path, "FILE",
            "Also write the flow labels and classes of the fastest trial, for `steer`"};
  }
  Argument arm_argument() {
    return {"--steering-arm", &arm, "NAME",
            "The arm that --steering-out takes them from (the last)"};
  }

  /// Refuses a table that cannot be written, before the work is done.
  void check(const std::string& record, Existing existing) const {
    if (path.empty() && !arm.empty()) throw InputError("--steering-arm needs --steering-out FILE");
    if (path.empty()) return;
    if (std::filesystem::weakly_canonical(std::filesystem::absolute(path)) ==
        std::filesystem::weakly_canonical(std::filesystem::absolute(record)))
      throw InputError("--steering-out would replace the record; choose another name");
    check_output_path(path, existing);
  }

  void write(const RecordReader& record, const Summary& summary, Existing existing) const {
    if (path.empty()) return;
    write_and_say(path,
                  located("--steering-out", [&] { return steering_report(record, summary, arm); }),
                  existing);
  }
};

}  // namespace crosstalk
