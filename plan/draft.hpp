#pragma once

#include <string>
#include <vector>

// A scenario as the user wrote it: unchecked text, each piece with the place that it came from.
namespace crosstalk {

struct Setting {
  std::string key;  ///< "duration", or "gpt.size" for one job's
  std::string value;
  std::string origin;  ///< "run.toml:7", or the flag
};

struct JobDraft {
  std::string origin;
  std::vector<Setting> settings;
};

/// One key of `[compare]`: a setting for each of its values.
using ComparedKey = std::vector<Setting>;

struct Draft {
  std::string origin;
  std::vector<Setting> settings;
  std::vector<JobDraft> jobs;
  std::vector<ComparedKey> axes;
};

}  // namespace crosstalk
