#!/usr/bin/env bash
# A sweep on a Slurm allocation. This example has not been run; docs/clusters.md says what has.
#
#   sbatch slurm.sbatch pie-kim data.path=/faces/pie search.concurrency=64
#
# Activate fsr's environment first. A job that is requeued or submitted again resumes its study.
#SBATCH --job-name=fsr
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --time=02:00:00
#SBATCH --requeue
set -euo pipefail

export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9 RAY_AUTH_MODE=token
RAY_AUTH_TOKEN="$(python -c 'import secrets; print(secrets.token_hex())')"
export RAY_AUTH_TOKEN

head="$(hostname)"
port=$((20000 + SLURM_JOB_ID % 10000))
node=(ray start --block --num-cpus "$SLURM_CPUS_PER_TASK")

srun --nodes=1 --ntasks=1 --nodelist="$head" "${node[@]}" --head --port "$port" --include-dashboard false &
until ray health-check --address "$head:$port" 2>/dev/null; do sleep 2; done
if ((SLURM_JOB_NUM_NODES > 1)); then
    others=$((SLURM_JOB_NUM_NODES - 1))
    srun --nodes="$others" --ntasks="$others" --exclude="$head" "${node[@]}" --address "$head:$port" &
fi

# Nodes get work as they join. The daemons end with the allocation.
fsr sweep "$@" "compute.address=$head:$port"
