"""The dashboard in Chromium: eight tabs at once, and an `aid` check. (Simulated data.)

Usage: python -m benchmarks.tabs [eight|aid]
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import expect, sync_playwright

import geneval_core as geneval
from benchmarks.browsing import settle
from benchmarks.table import print_table

TABS = 8


@contextmanager
def serving(folder):
    """The address of a dashboard of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "geneval_core", "--no-browser", "--port", str(port)]
    environment = os.environ | {"GENEVAL_HOME": str(folder / "home")}
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def eight(new_tab, folder):
    geneval.simulate("lotka", n=200).to_parquet(folder / "source.parquet")
    tabs = [new_tab() for _ in range(TABS)]
    for number, tab in enumerate(tabs):
        scale = {"death": 1.3} if number % 2 else {}
        target = geneval.simulate("lotka", n=100 + number, seed=number + 1, scale=scale)
        target.to_parquet(folder / "target.parquet")  # one name, so that only its content differs
        for side, name in enumerate(("source.parquet", "target.parquet")):
            tab.locator("input[type=file]").nth(side).set_input_files(folder / name)
            expect(tab.get_by_text(f"Uploaded '{name}'")).to_be_visible()
            settle(tab)
    watcher, answers, began = new_tab(), [], time.perf_counter()
    for tab in tabs:
        tab.get_by_role("button", name="Run the check").first.click()
    while not answers or not all(tab.locator(".ge-card").count() for tab in tabs):
        for link, heading in (("Start", "Does the new data"), ("Data", "Data")):
            asked = time.perf_counter()
            watcher.get_by_role("link", name=link).first.click()
            watcher.locator("h1", has_text=heading).wait_for()
            answers.append(time.perf_counter() - asked)
        watcher.wait_for_timeout(1000)
    cards = [tab.locator(".ge-card").inner_text() for tab in tabs]
    own = sum(
        f"{100 + number} samples" in card and ("Outside" if number % 2 else "Inside") in card
        for number, card in enumerate(cards)
    )
    print_table(
        [
            "Tabs",
            "With their own result",
            "All done after",
            "A page change meanwhile: median",
            "Worst",
        ],
        [
            (
                TABS,
                own,
                *(
                    f"{s:.1f} s"
                    for s in (time.perf_counter() - began, np.median(answers), max(answers))
                ),
            )
        ],
    )


def aid(new_tab, _folder):
    rows = []
    for target in ("aid", "aid-phantom"):
        tab = new_tab()
        for side, scenario in enumerate(("aid", target)):
            tab.get_by_text("Simulator", exact=True).nth(side).click()
            settle(tab)
            tab.get_by_test_id("stSelectbox").filter(has_text="Scenario").nth(side).locator(
                "input"
            ).click()
            tab.keyboard.type(f"{scenario}:")
            tab.get_by_role("option", name=f"{scenario}:").first.click()
            settle(tab)
        began = time.perf_counter()
        tab.get_by_role("button", name="Run the check").first.click()
        verdict = tab.locator(".ge-verdict").inner_text()
        rows.append((f"`{target}`", verdict.lower(), f"{time.perf_counter() - began:.1f} s"))
    print_table(["100 days of this against 200 of `aid`", "Verdict", "From the click"], rows)


if __name__ == "__main__":
    expect.set_options(timeout=180_000)
    for part in (eight, aid):
        if part.__name__ not in sys.argv[1:] and len(sys.argv) > 1:
            continue
        with (
            tempfile.TemporaryDirectory() as scratch,
            serving(Path(scratch)) as address,
            sync_playwright() as playwright,
        ):
            quiet = ["--disable-background-networking", "--disable-component-update"]
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=quiet
            )
            context = browser.new_context(viewport={"width": 1280, "height": 720})
            context.set_default_timeout(180_000)

            def data_page(context=context, address=address):
                tab = context.new_page()
                tab.goto(f"{address}/data")
                return tab

            part(data_page, Path(scratch))
