#pragma once

#include <string>
#include <vector>

#include "analysis/reports/verdict/verdict.hpp"

namespace crosstalk {

/// One repair.
struct Ticket {
  FindingCode code;
  std::vector<PortName> ends;  ///< both of a cable's, one host or switch, or none for the fabric
  std::optional<double> measured_bps;
  std::optional<double> expected_bps;
  std::string summary;
  std::string advice;
};

/// One for each part that an error names. What is wrong with one cable shares a ticket.
std::vector<Ticket> tickets_of(const Verdict& verdict);

std::string tickets_csv(const Verdict& verdict);

}  // namespace crosstalk
