import concurrent.futures
import json
import os
import signal

import numpy as np
import pytest

import codegen
from codegen import _trials

ADD = "func add(a: f32[n], b: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = a[i] + b[i] } }"
SIZE = 600_000


class Enough(Exception):
    pass


@pytest.fixture
def tune(tmp_path):
    """Tunes on a backend that is slow by default, until something raises Enough."""
    plugin = os.environ.get("CODEGEN_MOODY_PLUGIN") or pytest.skip("ctest names the plug-in")
    codegen.load_plugin(plugin)

    def run(**options):
        with pytest.raises(Enough):
            codegen.tune(
                codegen.parse(ADD),
                "moody",
                sizes={"n": SIZE},
                seconds=600,
                timeout=8,
                records=tmp_path / "records.jsonl",
                plugins=[plugin],
                failures=tmp_path,
                **options,
            )

    return run


@pytest.fixture
def search(tune, tmp_path):
    """Tunes until `is_enough(result)`."""
    records, seen = tmp_path / "records.jsonl", []

    def run(is_enough, **options):
        def progress(name, result):
            seen.append(result)
            if is_enough(result):
                raise Enough

        tune(progress=progress, **options)
        [record] = map(json.loads, records.read_text().splitlines())
        assert record["schedule"] == seen[-1].schedule
        x = np.arange(SIZE, dtype=np.float32)
        add = codegen.build(codegen.parse(ADD), "moody", records=records)["add"]
        np.testing.assert_array_equal(add(x, x).numpy(), x + x)
        return seen[-1]

    return run


def has_won(result):
    return result.seconds * 10 < result.default_seconds


def test_a_search_survives_a_crash_and_a_hang_and_keeps_its_best_when_interrupted(search):
    def dropped(result, *words):
        return any(all(word in each for word in words) for each in result.dropped)

    search(
        lambda r: has_won(r) and dropped(r, "2048", "crashed") and dropped(r, "8192", "8 seconds")
    )


def test_trials_run_on_an_executor(search):
    with concurrent.futures.ThreadPoolExecutor(1) as executor:
        assert "task_work" in search(has_won, executor=executor).schedule


def test_a_dask_cluster_may_lose_a_worker(search):
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        workers, killed = client.run(os.getpid), []

        def is_enough(result):
            busy = [address for address, tasks in client.processing().items() if tasks]
            if busy and not killed:
                killed.append(workers[busy[0]])
                os.kill(killed[0], signal.SIGKILL)
                return False
            return killed and has_won(result)

        assert "task_work" in search(is_enough, executor=client.get_executor(), jobs=2).schedule


def test_a_hung_trial_ends_with_whoever_started_it(tune):
    class Abandoning(concurrent.futures.Executor):
        """Starts the trial that hangs, and closes its pipe as dying would."""

        def submit(self, run, trial, timeout, plugins):
            future = concurrent.futures.Future()
            if "task_work 8192" not in trial:
                future.set_result(run(trial, timeout, plugins))
                return future
            worker = _trials.Worker(plugins)
            with worker._process.stdin as requests:
                print(json.dumps(trial), file=requests)
            endings.append(worker._process.wait(60))
            raise Enough

    endings = []
    tune(executor=Abandoning())
    assert endings == [-signal.SIGKILL]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "c"}, "needs a value for n"),
        ({"sizes": {"n": 1}}, "target"),
        ({"target": "nosuch", "sizes": {"n": 1}}, "nosuch"),
        ({"target": "c", "sizes": {"n": 1}, "jobs": 0}, "jobs"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(codegen.Error, match=cause):
        codegen.tune(codegen.parse(ADD), **options)
