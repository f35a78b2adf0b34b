#!/bin/bash
# Tests the allocated nodes and the fabric between them. It drains nothing itself.
#
#     sbatch --nodes=16 accept.sbatch [FLAG...]
#
# Give each NIC a task; the flags go to crosstalk.
#SBATCH --job-name=crosstalk-accept
#SBATCH --ntasks-per-node=8
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:20:00
# RDMA pins its buffers. Without this, the tasks get the login node's limit on locked memory.
#SBATCH --propagate=NONE
set -euo pipefail
ulimit -l "$(ulimit -H -l)"

# The job has its nodes' GPUs, but a step has only those that it asks for. Each task sees them all.
launch=(srun --mpi=pmix --export=ALL --propagate=MEMLOCK --kill-on-bad-exit)
masks=()
if ((${SLURM_GPUS_ON_NODE:-0} > 0)); then
    launch+=(--gpus-per-node="$SLURM_GPUS_ON_NODE")
    export CUDA_DEVICE_ORDER=PCI_BUS_ID
    for gpu in $(nvidia-smi --query-gpu=pci.bus_id --format=csv,noheader | grep -Eo '.{4}:..:..\..$'); do
        masks+=("0x$(tr -d , <"${CROSSTALK_SYSFS:-/sys}/bus/pci/devices/${gpu,,}/local_cpus")")
    done
fi
# A node's Nth task takes its Nth GPU and the NIC beside that, or else the NIC nearest to its cores.
if ((${#masks[@]} > 0 && ${#masks[@]} == ${SLURM_GPUS_ON_NODE:-0})); then
    launch+=(--whole --cpu-bind="mask_cpu:$(IFS=,; echo "${masks[*]}")")
else
    launch+=(--cpus-per-task="${SLURM_CPUS_PER_TASK:-$((SLURM_CPUS_ON_NODE / SLURM_NTASKS_PER_NODE))}"
        --distribution=block:block --cpu-bind=cores)
fi
# Each node's default route, unless it is set, or set to nothing.
export CROSSTALK_CONTROL_NIC=${CROSSTALK_CONTROL_NIC-auto}
name=accept-$SLURM_JOB_ID

"${launch[@]}" crosstalk accept -o "$name.h5" --budget 10m --html "$name.html" \
    --drain "$name.drain" "$@"
