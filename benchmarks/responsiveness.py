"""How long a person waits in the dashboard, in Chromium.

Usage: python -m benchmarks.responsiveness [REPEATS] [start|examples|pages]
"""

import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from benchmarks.table import print_table
from geneval_core.runs.examples import worked_examples
from tests.support.browsing import (
    Server,
    launched,
    name_paths,
    new_context,
    open_page,
    run_check,
    settle,
)
from tests.support.made_tables import patients, shuffled
from tests.support.plants import PLANTS, record

SAMPLES, SECONDS_OF_READING, PATIENCE_MS = 100_000, 5, 300_000
PAGES = ("Equations", "Violations", "Verdict")
BARE_STREAMLIT = (
    *("streamlit", "run", "bare.py", "--server.headless=true", "--server.address=127.0.0.1"),
    *("--browser.gatherUsageStats=false", "--server.fileWatcherType=none", "--server.port"),
)
# The page has its title, its script has ended, and every chart of it is drawn.
DRAWN = """title => document.querySelector("h1")?.textContent.startsWith(title)
    && document.querySelector("[data-testid=stApp]").dataset.testScriptState == "notRunning"
    && !document.querySelector("[data-stale=true], [data-testid=stSkeleton]")
    && [...document.querySelectorAll("[data-testid=stPlotlyChart]")]
        .every(chart => chart.querySelector(".cartesianlayer"))"""


@contextmanager
def fresh_dashboard(browser, *command):
    """A tab on its first page, the seconds from the command until then, and a folder."""
    with tempfile.TemporaryDirectory() as scratch, new_context(browser) as own:
        own.set_default_timeout(PATIENCE_MS)
        tab, folder = own.new_page(), Path(scratch)
        (folder / "bare.py").write_text("import streamlit\nstreamlit.title('Bare')")
        began = time.perf_counter()
        with Server(folder, *command) as server:
            tab.goto(server.address)
            until(tab, "() => document.querySelector('h1')")
            yield tab, time.perf_counter() - began, folder


def until(tab, condition, argument=None):
    tab.wait_for_function(condition, arg=argument, polling=20)


def timed(click, *awaited):
    began = time.perf_counter()
    click.click()
    until(click.page, *awaited)
    return time.perf_counter() - began


def summary(seconds):
    return f"{np.median(seconds):.1f} s ({min(seconds):.1f}–{max(seconds):.1f})"


def start(browser, repeats):
    def wait(*command):
        with fresh_dashboard(browser, *command) as (_, seconds, _):
            return seconds

    ours, bare = np.array([(wait(), wait(BARE_STREAMLIT)) for _ in range(repeats)]).T
    row = summary(ours), summary(bare), f"{np.median(ours) / np.median(bare):.2f}×"
    print_table(["From the command to the first page", "A one-line Streamlit app", "Ratio"], [row])


def examples(browser, repeats):
    def wait(example, reading):
        with fresh_dashboard(browser) as (tab, _, _):
            tab.wait_for_timeout(1000 * reading)
            button = tab.get_by_role("button", name=example.action)
            return timed(button, "() => document.querySelector('.ge-verdict')")

    pauses = (SECONDS_OF_READING, 0)
    rows = (
        (example.title, *(summary([wait(example, s) for _ in range(repeats)]) for s in pauses))
        for example in worked_examples()
    )
    header = ["From the click to the verdict", f"After {SECONDS_OF_READING} s of reading"]
    print_table([*header, "Clicked as the first page appears"], rows)


def pages(browser, repeats):
    def recordings(count, seed, factor):
        return record(PLANTS["Duffing"], count, seed, rows=100, scale={"k": factor})

    makers = {
        "Table rows": lambda: (patients(5000, 0), shuffled(patients(SAMPLES, 1), "weight", 0)),
        "Recordings of 100 rows": lambda: (recordings(400, 0, 1), recordings(SAMPLES, 1, 1.2)),
    }
    rows = []
    for name, make in makers.items():
        with fresh_dashboard(browser) as (tab, _, folder):
            paths = folder / "source.parquet", folder / "target.parquet"
            for frame, path in zip(make(), paths, strict=True):
                frame.to_parquet(path)
            open_page(tab, "Data")
            name_paths(tab, *paths)
            run_check(tab)
            expect(tab.locator(".ge-card")).to_contain_text(f"{SAMPLES:,} samples")
            rounds = [[visit(tab, page) for page in PAGES] for _ in range(repeats + 1)]
        for page, (first, *later) in zip(PAGES, np.array(rounds).T, strict=True):
            rows.append((name, page, f"{first:.1f} s", summary(later)))
    print_table([f"{SAMPLES:,} simulated", "To the page", "First change", "Later ones"], rows)


def visit(tab, page):
    settle(tab)
    return timed(tab.get_by_role("link", name=page).first, DRAWN, page)


if __name__ == "__main__":
    expect.set_options(timeout=PATIENCE_MS)
    count = next((int(word) for word in sys.argv[1:] if word.isdigit()), 5)
    parts = start, examples, pages
    with launched() as chromium:
        for part in [part for part in parts if part.__name__ in sys.argv] or parts:
            part(chromium, count)
