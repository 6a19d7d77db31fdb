"""What pipeline/gate.py and console.py use of Snakemake's insides. Check these on an upgrade."""

import inspect

import pytest
import snakemake.api
import snakemake.persistence
from snakemake.dag import DAG
from snakemake.executors.local import Executor
from snakemake.jobs import Job, Reason
from snakemake.logging import LoggerManager
from snakemake.rules import Rule
from snakemake.scheduling.job_scheduler import JobScheduler


@pytest.mark.parametrize(
    ("owner", "text"),
    [
        (DAG.init, "await self.update_needrun("),
        (DAG.reason, "self._reason[job]"),
        (DAG.update_needrun, "output_mintime"),
        (DAG.update_needrun, "self.workflow.rerun_triggers"),
        (DAG.update_needrun, "self.forcefiles"),
        (Executor.cached_or_run, "self.acached_or_run(job, run_func, *args)"),
        (Job.postprocess, "await self.dag.check_and_touch_output("),
        (DAG.update_needrun, "self.forcerules"),
        (DAG.update_, "No producers found, but file"),
        (DAG, "async def file2jobs("),
        (DAG, "def toposorted("),
        (Job.format_wildcards, "workflow.globals"),
        (Rule.__init__, "self.run_func_src"),
        (snakemake.persistence, "def _software_stack_hash("),
        (Reason.__bool__, "self.code_changed"),
        (JobScheduler.__init__, "self.job_rate_limiter ="),
        (LoggerManager, '"DefaultStreamHandler"'),
    ],
)
def test_snakemake_still_works_as_the_gate_assumes(owner, text):
    assert text in inspect.getsource(owner)
