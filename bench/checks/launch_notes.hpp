#pragma once

#include "bench/bootstrap/rank_context.hpp"
#include "core/checkup.hpp"
#include "plan/plan.hpp"

namespace crosstalk {

/// Collective. The quick part of `doctor`: checks the NICs that the plan uses, and adds what the
/// user should know to the site's notes and facts. `library_choices` has a line for each thing that
/// a library chose on this rank, after the transport's name.
void note_launch(RankContext& context, const Plan& plan, const std::string& library_choices);

/// Whether ranks of this host share a NIC while another is idle, or share a GPU that they use.
void check_sharing(Checkup& checkup, const RankContext& context, bool uses_gpu);

}  // namespace crosstalk
