"""The Slurm profile, on a one-node Slurm that the test starts on loopback and stops.

    SPARSENMF_TEST_SLURM=1 ./run pytest tests/workflow/test_slurm.py

It needs root and Debian's slurmctld, slurmd, slurm-client and munge, and refuses to replace an
existing /etc/slurm/slurm.conf.
"""

import os

import pytest
from support.slurm import ask, one_node_slurm

pytestmark = pytest.mark.skipif(
    not os.environ.get("SPARSENMF_TEST_SLURM"),
    reason="starts Slurm's daemons as root: set SPARSENMF_TEST_SLURM=1 to allow it",
)
ON_SLURM = (
    *("--profile", "profiles/slurm", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "2", "--slurm-no-account"),
)


def test_the_slurm_profile_gives_the_tables_of_a_local_run(fresh, tmp_path):
    fresh.configure(
        {"digits": {"solvers": ["gpsr_bb"]}, "piano": {"solvers": ["hit"], "piece_atoms": []}}
    )
    local = fresh.copy(tmp_path / "local")
    tables = [f"results/demo/tables/{paper}.tsv" for paper in ("digits", "piano")]
    local.run(*tables)
    with one_node_slurm():
        fresh.run(*tables, *ON_SLURM)
        states = ask("squeue", "--noheader", "--states=all", "--format=%T").split()
        submitted = fresh.log().count("has been submitted with SLURM jobid")
        results = [(fresh.root / table).read_text() for table in tables]

        fresh.append("src/sparsenmf/solvers/gpsr_bb.py", "\n_improve = lambda *_, **__: 1 / 0\n")
        fresh.configure({"digits": {"extra": {"solvers": []}}})
        ending = fresh.run(tables[0], *ON_SLURM, "--retries", "0", succeeds=False)[-600:]
    assert len(states) == submitted > 15
    assert set(states) == {"COMPLETED"}
    assert results == [(local.root / table).read_text() for table in tables]
    assert "ZeroDivisionError" in ending
