import os
import shutil
import socket
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def chromium():
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    path = os.environ.get("GENEVAL_CHROMIUM") or next(filter(None, found), None)
    if path is None:
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("Chromium is neither on the PATH nor named by GENEVAL_CHROMIUM")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "geneval_core", "--no-browser", "--port", str(port)]
    environment = os.environ | {"GENEVAL_HOME": str(folder / "home")}
    with subprocess.Popen(command, cwd=folder, env=environment) as server:
        for _ in range(600):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert server.poll() is None
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
        server.terminate()


@pytest.fixture
def page(chromium, address):
    """A new tab. It fails the test if a page raises, or asks for anything from elsewhere."""
    context = chromium.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(PATIENCE_MS)
    tab, requested = context.new_page(), []
    tab.on("request", lambda request: requested.append(request.url))
    tab.goto(address)
    yield tab
    assert tab.get_by_test_id("stException").count() == 0
    assert [url for url in requested if not url.startswith((address, "data:", "blob:"))] == []
    context.close()
