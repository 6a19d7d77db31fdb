import os

import pytest
from support.slurm import ask, one_node_slurm

pytestmark = pytest.mark.skipif(
    not os.environ.get("SPARSENMF_TEST_SLURM"),
    reason="starts Slurm's daemons as root: set SPARSENMF_TEST_SLURM=1 to allow it",
)


def test_the_slurm_profile_gives_the_tables_of_a_local_run(fresh, tmp_path):
    fresh.configure(
        {"digits": {"solvers": ["gpsr_bb"]}, "piano": {"solvers": ["hit"], "piece_atoms": []}}
    )
    local = fresh.copy(tmp_path / "local")
    tables = [f"results/demo/tables/{paper}.tsv" for paper in ("digits", "piano")]
    local.run(*tables)
    with one_node_slurm():
        output = fresh.run(
            *tables,
            *("--profile", "profiles/slurm", "--slurm-status-command", "squeue"),
            *("--slurm-init-seconds-before-status-checks", "2", "--slurm-no-account"),
        )
        states = ask("squeue", "--noheader", "--states=all", "--format=%T").split()
    assert len(states) == output.count("has been submitted with SLURM jobid") > 15
    assert set(states) == {"COMPLETED"}
    for table in tables:
        assert (fresh.root / table).read_text() == (local.root / table).read_text()
