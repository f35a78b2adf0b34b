#!/bin/bash
# Tests the allocated nodes and the fabric between them. It drains nothing itself.
#
#     sbatch --nodes=16 accept.sbatch [FLAG...]
#
# Give each NIC a task; the flags go to crosstalk.
#SBATCH --job-name=crosstalk-accept
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=2
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:20:00
# RDMA pins its buffers. Without this, the tasks get the login node's limit on locked memory.
#SBATCH --propagate=NONE
set -euo pipefail
ulimit -l "$(ulimit -H -l)"

# A task's second core takes the threads that read counters and watch for hangs.
launch=(srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --propagate=MEMLOCK
    --kill-on-bad-exit)
name=accept-$SLURM_JOB_ID

"${launch[@]}" crosstalk accept -o "$name.h5" --budget 10m --html "$name.html" \
    --drain "$name.drain" "$@"
