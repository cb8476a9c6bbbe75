"""A real Slurm of two nodes. Each has a network namespace whose only link leads to the other."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.user import running, wait_for

PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
HOSTS = {"one": "10.77.0.1", "two": "10.77.0.2"}
CONFIG = """\
ClusterName=test
SlurmctldHost=one({hosts[one]})
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/control.pid
SlurmctldLogFile={folder}/control.log
SlurmdSpoolDir={folder}/spool-%n
SlurmdPidFile={folder}/%n.pid
SlurmdLogFile={folder}/%n.log
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/completed.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=500
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MessageTimeout=60
GresTypes=gpu
NodeName=one NodeAddr={hosts[one]} CPUs=4 RealMemory=4000 Gres=gpu:1
NodeName=two NodeAddr={hosts[two]} CPUs=4 RealMemory=4000 Gres=gpu:1
PartitionName=idle Nodes=one,two State=DOWN Default=YES
PartitionName=work Nodes=one,two
"""


@contextmanager
def slurm_cluster():
    """`enter` is the start of a command that runs on the first node. Jobs run in the partition `work`."""
    for program in ("slurmctld", "slurmd", "sbatch", "munged", "ip", "nsenter"):
        if not shutil.which(program, path=PATH):
            pytest.skip(f"{program} is not installed; .ci/run lists Slurm's packages")
    if subprocess.run(["unshare", "--net", "--uts", "true"], capture_output=True).returncode:
        pytest.skip("Slurm's nodes need the right to make network namespaces")
    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True))
        )
        (folder / "slurm.conf").write_text(CONFIG.format(folder=folder, hosts=HOSTS))
        (folder / "gres.conf").write_text("Name=gpu File=/dev/zero\n")
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "munge.key").write_bytes(os.urandom(64))
        variables = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": PATH}
        options = {"env": os.environ | variables, "cwd": folder}

        def start(*command):
            log = stack.enter_context((folder / "daemons.log").open("a"))
            return stack.enter_context(running(command, stdout=log, stderr=log, **options))

        def run(*command):
            return subprocess.run(
                command, check=True, capture_output=True, text=True, **options
            ).stdout.strip()

        holders = {name: start("unshare", "--net", "--uts", "sleep", "infinity") for name in HOSTS}
        wait_for(lambda: all(psutil.Process(holder.pid).name() == "sleep" for holder in holders.values()))
        enter = {
            name: ["nsenter", f"--target={each.pid}", "--net", "--uts"] for name, each in holders.items()
        }
        run(
            *enter["one"],
            "ip",
            "link",
            "add",
            "one",
            "type",
            "veth",
            "peer",
            "two",
            "netns",
            str(holders["two"].pid),
        )
        for name, address in HOSTS.items():
            links = f"ip address add {address}/24 dev {name} && ip link set {name} up && ip link set lo up"
            run(*enter[name], "sh", "-c", f"hostname {name} && {links}")
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed", "log")]
        start(*enter["one"], "munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists)
        start(*enter["one"], "slurmctld", "-D")
        for name in HOSTS:
            start(*enter[name], "slurmd", "-D", "-N", name)

        def ask(*command):
            return run(*enter["one"], *command)

        wait_for(lambda: ask("sinfo", "--noheader", "--partition=work", "--format=%D %T") == "2 idle", 60)
        try:
            yield SimpleNamespace(enter=enter["one"], ask=ask, folder=folder, variables=variables)
        finally:  # a job's processes are no descendants of the daemons
            ask("scancel", "--user=root")
            wait_for(lambda: not ask("squeue", "--all", "--noheader"))
