"""fsr's own Ray on the nodes of a Slurm allocation."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from study.execution.ray_node import LOCALHOST, NodeSettings, node_process
from study.execution.ray_session import own_head
from study.execution.slurm_jobs import ask

STORE_SHARE = 0.3
"""Of a node's memory, for Ray's object store. Ray would take that of the whole machine, not of the job."""


@contextmanager
def ray_on_allocation() -> Iterator[None]:
    """In a batch script: starts the head here and a node on each other machine, and connects to them.

    The other nodes get work as they join, and report to the job's output.
    """
    here, cores = os.environ["SLURMD_NODENAME"], int(os.environ.get("SLURM_CPUS_PER_TASK", 1))
    nodes = ask(
        "sinfo",
        "--all",
        "--noheader",
        "--Node",
        f"--nodes={os.environ['SLURM_JOB_NODELIST']}",
        "--format=%N %o",
    )
    others = {name: host for name, host in map(str.split, nodes.splitlines()) if name != here}
    megabytes = int(os.environ.get("SLURM_MEM_PER_NODE", 0)) or cores * int(
        os.environ.get("SLURM_MEM_PER_CPU", 0)
    )
    settings = NodeSettings(
        peer=next(iter(others.values()), LOCALHOST),
        cores=cores,
        gpus=int(os.environ.get("SLURM_GPUS_ON_NODE", 0)),
        store_bytes=int(STORE_SHARE * megabytes) << 20 or None,
    )
    with own_head(settings) as address, ExitStack() as stack:
        if others:
            # srun does not inherit --cpus-per-task.
            srun = ["srun", f"--nodes={len(others)}", f"--ntasks={len(others)}", f"--exclude={here}"]
            srun += [
                f"--cpus-per-task={cores}",
                "--export=ALL",
                "--kill-on-bad-exit=0",
                "--wait=0",
                "--mpi=none",
            ]
            joining = replace(settings, head=address, peer=address.rpartition(":")[0])
            stack.enter_context(node_process(joining, srun))
        yield
