"""A dashboard of one's own and the steps in it, for the browser tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

VIEWPORT = {"width": 1280, "height": 720}


def chromium_path():
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return os.environ.get("GENEVAL_CHROMIUM") or next(filter(None, found), None)


@contextmanager
def launched():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=chromium_path(), args=quiet)


@contextmanager
def serving(folder, arguments=("geneval_core", "--no-browser", "--port")):
    """The address of a dashboard that keeps its runs in the folder. The port ends the command."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *arguments, str(port)]
    environment = os.environ | {"GENEVAL_HOME": str(folder / "home")}
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL
    ) as server:
        try:
            while not _listens(port):
                assert server.poll() is None, "the dashboard did not start"
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
            try:
                server.wait(10)
            except subprocess.TimeoutExpired:  # it waits for a tab that connected as it stopped
                server.kill()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def settle(page):
    page.wait_for_timeout(500)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def open_page(page, name):
    page.get_by_role("link", name=name).first.click()
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    settle(page)


def upload(page, *paths):
    """The source's file, then the target's."""
    for number, path in enumerate(paths):
        page.locator("input[type=file]").nth(number).set_input_files(path)
        side = page.get_by_test_id("stColumn").filter(has_text=("Source:", "Target:")[number])
        expect(side.get_by_text(f"Uploaded '{path.name}'")).to_be_visible()
        settle(page)


def name_paths(page, *paths):
    """The source's file or folder on this machine, then the target's."""
    for number, path in enumerate(paths):
        page.get_by_text("Local path", exact=True).nth(number).click()
        settle(page)
        page.locator("textarea").nth(number).fill(str(path))
        page.locator("textarea").nth(number).press("Control+Enter")
        settle(page)


def choose(page, label, text):
    """Pick the first option of a list that holds the text."""
    box = page.get_by_role("combobox", name=label).first
    # A scroll closes an open list, and a click's own scroll is reported after the click.
    box.evaluate("box => box.scrollIntoView({block: 'center'})")
    settle(page)
    box.click()
    box.fill(text)
    page.get_by_role("option").filter(has_text=text).first.click()
    settle(page)


def simulate(page, role, scenario):
    page.get_by_text("Simulator", exact=True).nth(int(role == "target")).click()
    settle(page)
    choose(page, f"Scenario of the {role}", f"{scenario}:")


def run_check(page):
    page.get_by_role("button", name="Run the check").first.click()
