#include "bench/run/host_memory_sharing.hpp"

#include <algorithm>

#include "bench/bootstrap/launch.hpp"
#include "bench/memory/shared_file.hpp"
#include "core/checkup.hpp"

namespace crosstalk {

std::optional<Finding> arrange_memory_sharing(const RankContext& context) {
  Descriptor sample;
  all_or_none(context.world, [&] { sample = create_memory_file(0); });
  const bool sees_all =
      std::ranges::all_of(context.host.allgather(handle_of(sample)), opens_through_proc);
  const bool must_serve = context.host.min(sees_all ? 1 : 0) == 0;
  if (context.world.max(must_serve ? 1 : 0) == 0) return std::nullopt;
  all_or_none(context.world, [&] {
    if (must_serve) serve_shared_files();
  });
  std::vector<Subject> hosts;
  for (const std::string& host :
       context.world.gather(must_serve && context.host.is_first() ? context.own_row().host : ""))
    if (!host.empty()) hosts.push_back(Subject::of_host(host));
  return Finding{
      .code = codes::memory_by_socket,
      .subjects = hosts,
      .summary = fmt::format(
          "The ranks on {} cannot see each other in /proc, as when each has its own user "
          "namespace. They pass their shared memory over a Unix socket, which changes no timing.",
          some_of(hosts)),
      .advice = "If CUDA IPC or MPI fails there, run a host's ranks in one container."};
}

}  // namespace crosstalk
