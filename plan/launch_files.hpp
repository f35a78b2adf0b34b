#pragma once

#include <string>

#include "plan/cluster.hpp"
#include "plan/plan.hpp"

// A job's placement, in the forms that launchers read. Rank r of the launched program is the job's
// position r.
namespace crosstalk {

/// For `mpirun --rankfile`. The rank on a host's NIC n gets the nth block of `cores_per_rank`.
std::string open_mpi_rankfile(const Job& job, const Cluster& cluster, int cores_per_rank);

/// One line for each task, for `SLURM_HOSTFILE` and `srun --distribution=arbitrary`.
std::string slurm_host_file(const Job& job, const Cluster& cluster);

/// The job's hosts in the order of their first ranks, such as "node[01-04,09]".
std::string slurm_host_list(const Job& job, const Cluster& cluster);
std::string slurm_host_list(const std::vector<std::string>& hosts);

}  // namespace crosstalk
