#pragma once

#include <string>

#include "core/checkup.hpp"

namespace crosstalk {

/// Adds facts and findings about one host or NIC to a rank's own checkup.
class CheckupWriter {
 public:
  CheckupWriter(Checkup& checkup, Subject subject)
      : checkup_(checkup), subject_(std::move(subject)) {}

  /// For a NIC of the same host: "node3/mlx5_0:1".
  [[nodiscard]] CheckupWriter for_nic(const std::string& label) const {
    return {checkup_, Subject::of_nic(subject_.host + '/' + label, subject_.host)};
  }

  void state(std::string fact, std::string value,
             std::optional<Severity> if_it_differs = std::nullopt) const {
    checkup_.facts.push_back({subject_, std::move(fact), std::move(value), "", if_it_differs});
  }

  void state_absent(std::string fact, std::string reason) const {
    checkup_.facts.push_back({subject_, std::move(fact), std::nullopt, std::move(reason)});
  }

  /// `trouble` is no sentence yet: `merge_checkups` puts the names of all who have it before it.
  void find(FindingCode code, Severity severity, std::string trouble, std::string advice) const {
    checkup_.findings.push_back(
        {code, severity, {subject_}, std::move(trouble), std::move(advice)});
  }

 private:
  Checkup& checkup_;
  Subject subject_;
};

/// Every rank's facts, their findings merged, and whatever differs between them. `finished`
/// findings are sentences already.
Checkup merge_checkups(std::vector<Checkup> own_checkups, std::vector<Finding> finished = {});

}  // namespace crosstalk
