#pragma once

#include <filesystem>

#include "analysis/real_jobs/inspector_log.hpp"
#include "core/files.hpp"
#include "core/finding.hpp"

namespace crosstalk {

/// In which each rank wrote a file.
InspectorLog read_inspector_folder(const std::filesystem::path& path);
InspectorLog read_inspector_text(std::string_view text, const std::string& file);

std::vector<Finding> judge_inspector_log(const InspectorLog& log);

void write_inspected(const InspectorLog& log, const std::filesystem::path& path, Existing existing);

}  // namespace crosstalk
