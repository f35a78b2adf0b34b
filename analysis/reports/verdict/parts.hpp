#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/finding.hpp"
#include "topology/port_names.hpp"

namespace crosstalk {

/// A host, a NIC or a link, and how an acceptance left it.
struct TestedPart {
  enum class Kind { host, nic, link };
  enum class State { healthy, untested, faulty };

  Kind kind = Kind::host;
  std::string name;  ///< as findings' subjects have it
  State state = State::untested;
  std::string reason;  ///< why it is untested, or the code of its fault
  PortName lower;      ///< the host, the NIC, or the link's end that is nearer the hosts
  PortName upper;      ///< for a NIC, where the fabric file has its cable
  int tier = 0;        ///< of a link's lower end
  std::string alias;   ///< a NIC's name in `doctor`'s findings
  std::string cable;   ///< a NIC's link
  std::optional<double> rate_bps;
  std::optional<double> line_rate_bps;

  /// "gpu002 mlx5_1 <-> su1-rail1 swp2", or its name where the ports have none.
  [[nodiscard]] std::string label() const;
};

std::string_view name_of(TestedPart::Kind kind);
std::string_view name_of(TestedPart::State state);

struct PartTally {
  int healthy = 0;
  int untested = 0;
  int faulty = 0;

  [[nodiscard]] int total() const { return healthy + untested + faulty; }
};
PartTally tally_parts(const std::vector<TestedPart>& parts, TestedPart::Kind kind);

/// Makes faulty what the errors name, with a cable's NIC and a NIC's host.
void mark_faulty_parts(std::vector<TestedPart>& parts, const std::vector<Finding>& findings);

/// Finds the parts that subjects name. They must outlive it.
class PartFinder {
 public:
  explicit PartFinder(const std::vector<TestedPart>& parts);

  /// Null where it names none.
  [[nodiscard]] const TestedPart* find(const Subject& subject) const;
  [[nodiscard]] std::string label(const Subject& subject) const;

 private:
  std::map<std::pair<Subject::Kind, std::string_view>, const TestedPart*> parts_;
};

}  // namespace crosstalk
