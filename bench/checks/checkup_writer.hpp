#pragma once

#include <string>

#include "core/checkup.hpp"

namespace crosstalk {

/// Adds facts and findings about one host or NIC to a checkup.
class CheckupWriter {
 public:
  CheckupWriter(Checkup& checkup, std::string name) : checkup_(checkup), name_(std::move(name)) {}

  void state(std::string fact, std::string value,
             std::optional<Severity> if_it_differs = std::nullopt) const {
    checkup_.facts.push_back({name_, std::move(fact), std::move(value), "", if_it_differs});
  }

  void lack(std::string fact, std::string reason) const {
    checkup_.facts.push_back({name_, std::move(fact), std::nullopt, std::move(reason)});
  }

  /// `trouble` follows the names of all subjects that have it.
  void find(std::string code, Severity severity, const std::string& trouble,
            std::string advice) const {
    checkup_.findings.push_back(
        {std::move(code), severity, {name_}, "{}: " + trouble + '.', std::move(advice)});
  }

 private:
  Checkup& checkup_;
  std::string name_;
};

}  // namespace crosstalk
