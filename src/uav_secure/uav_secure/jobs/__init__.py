"""Runs independent jobs on local cores or a Ray cluster, resumably and with progress."""

from uav_secure.jobs.engine import Job, Progress, Results, run_jobs
from uav_secure.jobs.places import Cluster
from uav_secure.jobs.worker import report_progress

__all__ = ["Cluster", "Job", "Progress", "Results", "report_progress", "run_jobs"]
