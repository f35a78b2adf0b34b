#!/bin/bash
# Measures what two jobs on the allocated nodes do to each other.
#
#     sbatch --nodes=16 interference.sbatch [FLAG...]
#
# Give each NIC a task; the flags go to crosstalk.
#SBATCH --job-name=crosstalk-interference
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=2
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:30:00
# RDMA pins its buffers. Without this, the tasks get the login node's limit on locked memory.
#SBATCH --propagate=NONE
set -euo pipefail
ulimit -l "$(ulimit -H -l)"

# A task's second core takes the threads that read counters and watch for hangs.
launch=(srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --propagate=MEMLOCK
    --kill-on-bad-exit)
name=interference-$SLURM_JOB_ID

"${launch[@]}" crosstalk run interference -o "$name.h5" --set trials=20 "$@"
crosstalk report "$name.h5" --html "$name.html" >/dev/null
