#pragma once

#include "analysis/reports/verdict/verdict.hpp"
#include "core/files.hpp"

namespace crosstalk {

/// Where a verdict goes, apart from the record. A `blueprint` may be null.
class VerdictFiles {
 public:
  virtual ~VerdictFiles() = default;

  /// Refuses paths that are taken or cannot be written.
  virtual void check() = 0;
  /// Likewise for the fabric that is traced where there is no fabric file.
  virtual void check_traced_fabric() const = 0;
  /// Replaces each file, unless `is_outdated` says by then that a later verdict is in it.
  virtual void write_so_far(const Verdict& verdict, const Fabric* blueprint,
                            const IsOutdated& is_outdated) const = 0;
  /// Replaces each file, and prints the verdict.
  virtual void write_last(const Verdict& verdict, const Fabric* blueprint) const = 0;
  /// Removes the files that were not there when they were checked.
  virtual void withdraw() const = 0;
};

}  // namespace crosstalk
