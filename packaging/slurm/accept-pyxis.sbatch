#!/bin/bash
# As accept.sbatch, from a container image through pyxis.
#
#     sbatch --nodes=16 accept-pyxis.sbatch crosstalk.sqsh [FLAG...]
#
# Enroot's Mellanox and NVIDIA hooks give the container its NICs and GPUs.
#SBATCH --job-name=crosstalk-accept
#SBATCH --ntasks-per-node=8
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:20:00
#SBATCH --propagate=NONE
set -euo pipefail
ulimit -l "$(ulimit -H -l)"
image=${1:?give the container image}
shift

export MELLANOX_VISIBLE_DEVICES=all
launch=(srun --mpi=pmix --export=ALL --propagate=MEMLOCK --kill-on-bad-exit --whole
    --container-image="$image" --container-mounts="$PWD:/results" --container-workdir=/results
    --no-container-remap-root)
if ((${SLURM_GPUS_ON_NODE:-0} > 0)); then
    launch+=(--gpus-per-node="$SLURM_GPUS_ON_NODE")
    export NVIDIA_VISIBLE_DEVICES=all CUDA_DEVICE_ORDER=PCI_BUS_ID
fi
export CROSSTALK_CONTROL_NIC=${CROSSTALK_CONTROL_NIC-auto}
name=accept-$SLURM_JOB_ID

"${launch[@]}" crosstalk accept -o "$name.h5" --budget 10m --html "$name.html" \
    --drain "$name.drain" "$@"
