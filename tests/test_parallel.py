import _thread
import multiprocessing
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import joblib
import numpy as np
import pytest

import featsift as fs
from featsift import parallel, progress

X = np.random.default_rng(0).normal(size=(5000, 30))


def default_workers():
    with parallel.session():
        return parallel.workers()


def scores(_=None):
    return fs.score(X, X[:, 0] + X[:, 1], "kendall").values.tolist()


def test_results_keep_their_order_and_the_first_failure_is_raised():
    with parallel.session(3):
        assert parallel.run(pow, range(50), 2) == [n**2 for n in range(50)]
        with pytest.raises(ZeroDivisionError):
            parallel.run(lambda n: 1 / n, range(-5, 5))


def test_nested_calls_never_exceed_the_limit():
    lock, counts, full = threading.Lock(), [0], threading.Event()

    def leaf(_):
        for step in (1, -1):
            with lock:
                counts.append(counts[-1] + step)
                if counts[-1] == 3:
                    full.set()
            assert full.wait(60)
            time.sleep(0.002)

    with parallel.session(3):
        parallel.run(lambda _: parallel.run(leaf, range(8)), range(4))
    assert max(counts) == 3


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_another_librarys_worker_uses_one_core(backend):
    assert default_workers() == joblib.cpu_count()
    assert joblib.Parallel(2, backend=backend)(joblib.delayed(default_workers)() for _ in "ab") == [
        1,
        1,
    ]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_processes_get_the_same_answer():
    expected = scores()
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(scores, range(4))) == [expected] * 4
    with multiprocessing.get_context("fork").Pool(1) as processes:
        assert processes.apply_async(scores).get(60) == expected


def test_an_interrupt_stops_the_other_workers(request):
    # A shell's background job starts with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    meeting, stopped = threading.Barrier(2), threading.Event()

    def task(number):
        meeting.wait(60)
        if number:
            time.sleep(0.05)
            return _thread.interrupt_main()
        try:
            for _ in range(5000):
                time.sleep(0.002)
                parallel.checkpoint()
        except KeyboardInterrupt:
            stopped.set()
            raise

    with parallel.session(2), pytest.raises(KeyboardInterrupt):
        parallel.run(task, range(2))
    assert stopped.wait(30)
    assert len(threads_of_a_call(2)) == 2


def threads_of_a_call(count):
    meeting = threading.Barrier(count)

    def meet(_):
        meeting.wait(60)
        return threading.current_thread()

    with parallel.session(count):
        return set(parallel.run(meet, range(count)))


def test_threads_are_kept_for_the_next_call_of_the_same_size():
    first = threads_of_a_call(3)
    assert threads_of_a_call(3) == first
    assert not threads_of_a_call(2) & first
    for thread in first:
        thread.join(60)
        assert not thread.is_alive()


def test_a_call_that_fails_leaves_the_next_its_threads():
    with pytest.raises(ZeroDivisionError), parallel.session(3):
        parallel.run(lambda n: 1 / n, range(-5, 5))
    assert len(threads_of_a_call(3)) == 3


def test_calls_at_the_same_time_do_not_share_threads():
    threads_of_a_call(2)
    meeting = threading.Barrier(6)

    def call(_):
        with parallel.session(2):
            return parallel.run(meeting.wait, [60, 60])

    with ThreadPoolExecutor(3) as callers:
        assert sorted(np.ravel(list(callers.map(call, range(3))))) == list(range(6))


def count_threads():
    return len(threads_of_a_call(2))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_starts_threads_of_its_own():
    threads_of_a_call(2)
    with multiprocessing.get_context("fork").Pool(1) as processes:
        assert processes.apply_async(count_threads).get(60) == 2


def test_a_call_may_outlive_the_main_thread():
    program = (
        "import threading; from featsift import parallel\n"
        "def work():\n"
        "    with parallel.session(2): parallel.run(abs, [-1, -2])\n"
        "    threading.main_thread().join()\n"
        "    with parallel.session(2): print(parallel.run(abs, [-1, -2]))\n"
        "threading.Thread(target=work).start()"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[1, 2]"


def test_a_free_worker_helps_with_the_last_tasks_own_tasks():
    meeting = threading.Barrier(2)

    def task(count):
        return parallel.run(lambda _: meeting.wait(60), range(count))

    with parallel.session(2):
        assert sorted(parallel.run(task, [0, 2])[1]) == [0, 1]


def test_a_nested_runs_data_is_freed_while_the_pool_is_busy():
    meeting = threading.Barrier(2)

    def task(_):
        meeting.wait(60)
        made = weakref.ref(parallel.run(np.zeros, [1, 2])[0])
        freed = made() is None
        meeting.wait(60)
        return freed

    with parallel.session(2):
        assert parallel.run(task, range(2)) == [True, True]


def test_progress_goes_to_standard_error_when_asked(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    fs.score(X, X[:, 0], "spearman")
    assert capsys.readouterr() == ("", "")
    fs.score(X, X[:, 0], "spearman", progress=True)
    shown = capsys.readouterr()
    assert "Scoring" in shown.err and "-:--:--" in shown.err and not shown.out


def test_a_notebook_gets_a_bar_as_html_that_is_cleared_afterwards(monkeypatch):
    shown = []
    handle = SimpleNamespace(update=shown.append)
    notebook = SimpleNamespace(HTML=str, display=lambda first, display_id: handle)
    monkeypatch.setitem(sys.modules, "IPython.display", notebook)
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with parallel.session(1, progress=True):
        parallel.run(abs, range(7), label="<Counting>")
    html = shown[0]._repr_mimebundle_([], [])["text/html"]
    assert "&lt;Counting&gt;" in html and "0/7" in html and shown[-1] == ""
