#pragma once

#include "core/finding.hpp"
#include "record/plan_rows.hpp"

namespace crosstalk {

NoteRow note_of(const Finding& finding);
Finding finding_of(const NoteRow& note);

}  // namespace crosstalk
