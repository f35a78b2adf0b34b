#pragma once

#include <optional>
#include <string>

#include "core/subject.hpp"
#include "record/header.hpp"
#include "topology/link_table.hpp"

namespace crosstalk {

/// What a record knows of the links that its paths and events name. It reads the fabric only if
/// it is asked.
class RecordedLinks {
 public:
  explicit RecordedLinks(const RecordHeader& header) : header_(header) {}
  RecordedLinks(const RecordedLinks&) = delete;
  RecordedLinks& operator=(const RecordedLinks&) = delete;

  /// The fabric's, or else a host link's.
  std::optional<Rate> rate(const std::string& name);
  /// With its host, if it is a NIC's cable.
  Subject subject(const std::string& name);
  /// The node at its lower end, and how many uplinks that has. Nothing if the fabric does not say.
  std::optional<std::pair<int, int>> uplink_place(const std::string& name);

 private:
  /// Its number in the fabric.
  std::optional<int> find(const std::string& name);

  const RecordHeader& header_;
  std::optional<Fabric> fabric_;
  std::optional<LinkTable> table_;  ///< points into `fabric_`
  std::vector<int> uplinks_;
};

}  // namespace crosstalk
