#pragma once

#include <map>
#include <set>
#include <string>

#include "bench/bootstrap/rank_context.hpp"
#include "record/plan_rows.hpp"

namespace crosstalk {

/// What libraries chose for their connections, by the transport's name.
using LibraryChoices = std::map<std::string, std::set<std::string>>;

/// For the record, and whole only on rank 0.
struct LaunchNotes {
  std::vector<Finding> findings;
  std::vector<AboutRow> facts;
};

/// Collective. The quick part of `doctor`: checks the NICs that the plan uses, and says what was
/// chosen for the user.
LaunchNotes note_launch(const RankContext& context, const Plan& plan,
                        const LibraryChoices& own_choices);

}  // namespace crosstalk
