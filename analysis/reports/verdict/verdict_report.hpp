#pragma once

#include <string>

#include "analysis/reports/verdict/verdict.hpp"

namespace crosstalk {

std::string verdict_text(const Verdict& verdict);
std::string verdict_json(const Verdict& verdict);
/// `given`, the fabric that `accept` was given, may be null.
std::string verdict_html(const Verdict& verdict, const Fabric* given);
/// A test case for each host and one for the fabric, and a skipped one for whatever went untested.
std::string verdict_junit(const Verdict& verdict);
/// For node_exporter's textfile collector.
std::string verdict_prometheus(const Verdict& verdict);

}  // namespace crosstalk
