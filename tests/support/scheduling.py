"""A pytest plugin that spreads the whole suite over all cores, with the slow files first.

Tests that are named on the command line run in one process, unless `-n` says otherwise. A test's
length is its CPU time when it last ran here, or else a guess from its mark.
"""

import gc
import os
from collections import Counter

import pytest
from xdist.scheduler import LoadFileScheduling

BROWSER = "tests/browser/"
MOST_WORKERS = 16  # each takes a gigabyte, and the browser tests cannot be spread further
SLOW_SECONDS = 5
CACHE_KEY = "geneval/cpu-seconds"


def group_of(node_id):
    """A group stays on one worker: a file shares fixtures, and the browser tests a server."""
    return BROWSER if node_id.startswith(BROWSER) else node_id.partition("::")[0]


class ByGroup(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return group_of(nodeid)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    options = config.option
    is_whole_suite = config.args_source is pytest.Config.ArgsSource.TESTPATHS
    if is_whole_suite and not hasattr(config, "workerinput") and "numprocesses" in options:
        if options.numprocesses is None:
            options.numprocesses = "logical"
        options.maxprocesses = options.maxprocesses or MOST_WORKERS
    return (yield)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config):
    """One thread a worker, and so for every process that a test starts."""
    os.environ.update(OMP_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    config.option.loadscopereorder = False


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return ByGroup(config, log)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if group_of(item.nodeid) == BROWSER:
            item.add_marker(pytest.mark.slow)
    yield  # `-m` selects here
    if hasattr(config, "workerinput"):
        known, seconds = last_seconds(config), Counter()
        for item in items:
            guess = 2 * SLOW_SECONDS if item.get_closest_marker("slow") else 0.5
            # The browser's and its server's time is not in that of the test.
            own = guess if group_of(item.nodeid) == BROWSER else known.get(item.nodeid, guess)
            seconds[group_of(item.nodeid)] += own
        items.sort(key=lambda item: (-seconds[group_of(item.nodeid)], group_of(item.nodeid)))


def last_seconds(config):
    return config.cache.get(CACHE_KEY, {}) if hasattr(config, "cache") else {}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """With the processes that the test waited for, and without its fixtures."""
    began = sum(os.times()[:4])
    try:
        return (yield)
    finally:
        item.user_properties.append(("cpu_seconds", round(sum(os.times()[:4]) - began, 2)))


def pytest_terminal_summary(terminalreporter, config):
    if hasattr(config, "workerinput"):
        return
    reports = terminalreporter.getreports("passed")
    seconds = {report.nodeid: dict(report.user_properties)["cpu_seconds"] for report in reports}
    if hasattr(config, "cache"):
        config.cache.set(CACHE_KEY, last_seconds(config) | seconds)
    for report in reports:
        if (spent := seconds[report.nodeid]) > 2 * SLOW_SECONDS and "slow" not in report.keywords:
            terminalreporter.line(f"Took {spent:.0f} s, and is not marked slow: {report.nodeid}")


def pytest_sessionstart():
    gc.set_threshold(10_000)  # imports make a million objects, and no garbage


def pytest_collection_finish():
    # Or every full collection of garbage walks those objects.
    gc.freeze()
