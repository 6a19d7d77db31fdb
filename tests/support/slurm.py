"""A one-node Slurm on loopback, for the length of a ``with`` block."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

# Jobs do not inherit SLURM_CONF, so the file has to be in Slurm's own place.
CONFIG = Path("/etc/slurm/slurm.conf")
_TEMPLATE = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=test Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""


def _free_ports():
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        return one.getsockname()[1], two.getsockname()[1]


def _wait_for(condition, what):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.3)


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def _drain():
    ask("scancel", "--partition=test")
    _wait_for(lambda: not ask("squeue", "--noheader"), "jobs to end")


@contextmanager
def one_node_slurm():
    host = socket.gethostname()
    if os.geteuid() != 0:
        pytest.fail("Starting Slurm needs root.")
    if not socket.gethostbyname(host).startswith("127."):
        pytest.fail(f"Slurm listens on the address of {host}, and that is not loopback.")
    if CONFIG.exists():
        pytest.fail(f"{CONFIG} exists, and this test does not replace a machine's own.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        folder.chmod(0o755)

        def start(*command):
            log = stack.enter_context((folder / f"{command[0]}.out").open("w"))
            daemon = subprocess.Popen(command, stdout=log, stderr=log)
            stack.callback(daemon.wait, timeout=60)
            stack.callback(daemon.terminate)

        with CONFIG.open("x") as file:
            stack.callback(CONFIG.unlink)
            file.write(
                _TEMPLATE.format(host=host.split(".")[0], folder=folder, ports=_free_ports())
            )
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        _wait_for((folder / "munge.socket").exists, "munged")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        _wait_for(lambda: ask("sinfo", "--noheader", "--format=%t") == "idle", "the node")
        stack.callback(_drain)
        yield
