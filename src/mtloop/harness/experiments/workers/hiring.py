"""Starts the workers that a run's settings ask for."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version

from mtloop.harness.experiments.workers.job import Job
from mtloop.harness.experiments.workers.local import LocalCrew
from mtloop.harness.experiments.workers.pool import Crew, Pool


@contextmanager
def hired(job: Job) -> Iterator[Pool]:
    with closing(_crew(job)) as crew:
        yield Pool(crew, version("mtloop"))


def _crew(job: Job) -> Crew:
    settings = job.settings
    if settings.ray is None:
        return LocalCrew(job, settings.workers or 1)
    from mtloop.harness.experiments.workers.cluster import RayCrew

    return RayCrew(job, settings.ray, settings.workers)
