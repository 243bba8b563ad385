"""Runs a job's folds."""

from mirlink.validation.job import Batch, Job, fold_threads


def run_job(job: Job, n_jobs: int | None) -> Batch:
    with fold_threads(1):
        return job.run(range(len(job.plan)))
