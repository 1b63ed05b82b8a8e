import os
from pathlib import Path

import numpy as np
import pytest

from uav_secure.core.errors import BadInput
from uav_secure.jobs import Cluster, Job, report_progress, run_jobs


def square(number, calls):
    with Path(calls).open("a") as file:
        file.write(f"{number}\n")
    report_progress(0.5)
    return {"square": number**2, "notes/word.txt": b"done"}


def squares(folder, count=4):
    return [Job(f"job{n}", square, (n, folder / "calls")) for n in range(count)]


@pytest.mark.parametrize("workers", [1, 2])
def test_results_come_in_order_and_progress_reaches_the_end(tmp_path, workers):
    shares = []
    results = run_jobs(squares(tmp_path), tmp_path, Cluster(workers), lambda d, _: shares.append(d))
    assert [int(values["square"]) for values in results.values()] == [0, 1, 4, 9]
    assert (tmp_path / "job3/notes/word.txt").read_text() == "done"
    assert shares[-1] == 1 and min(shares) < 1


def test_a_job_that_raises_or_kills_its_process_loses_no_other(tmp_path):
    bad = [Job("dies", os._exit, (9,), cost=3), Job("raises", np.zeros, (-1,), cost=2)]
    results = run_jobs([*bad, *squares(tmp_path)], tmp_path, Cluster(2))
    assert list(results) == ["job0", "job1", "job2", "job3"]
    assert "worker failed" in results.failures["dies"]
    assert "negative dimensions" in results.failures["raises"]


def test_only_missing_and_damaged_results_are_run_again(tmp_path):
    run_jobs(squares(tmp_path, 2), tmp_path, Cluster(1))
    (tmp_path / "job1/result.npz").write_bytes(b"PK cut short")
    results = run_jobs(squares(tmp_path, 3), tmp_path, Cluster(1))
    assert (tmp_path / "calls").read_text().split() == ["0", "1", "1", "2"]
    assert len(results) == 3


@pytest.mark.parametrize("options", [{"workers": 0}, {"ray": "no port"}, {"ray": "host:99999"}])
def test_a_bad_cluster_is_refused(options):
    with pytest.raises(BadInput):
        Cluster(**options)
