#pragma once

#include "record/header.hpp"

namespace crosstalk {

/// Gives a record that lacks them its /jobs/protocol and /dimensions. This is the only reader that
/// may look at a transport's name or into /jobs/work.
void migrate_old_record(RecordHeader& header);

}  // namespace crosstalk
