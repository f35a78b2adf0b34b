#pragma once

#include "analysis/reports/verdict/verdict.hpp"

namespace crosstalk {

/// Where a verdict goes, apart from the record. A `blueprint` may be null.
class VerdictFiles {
 public:
  virtual ~VerdictFiles() = default;

  /// Refuses paths that are taken or cannot be written.
  virtual void check() = 0;
  /// Likewise for the fabric that is traced where there is no fabric file.
  virtual void check_traced_fabric() const = 0;
  /// Replaces each file. Only the last verdict is also printed.
  virtual void write(const Verdict& verdict, const Fabric* blueprint, bool is_last) const = 0;
  /// Removes the files that were not there when they were checked.
  virtual void withdraw() const = 0;
};

}  // namespace crosstalk
