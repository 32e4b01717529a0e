"""Experiments as jobs: queued, watched, cancelled and resumed through files in the store."""

from lems_app.jobs.job import Job, statuses, submit
from lems_app.jobs.status import Status

__all__ = ["Job", "Status", "statuses", "submit"]
