import os

import pytest
from playwright.sync_api import expect

from benchmarks.browsing import VIEWPORT, chromium_path, launched, serving

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def chromium():
    if chromium_path() is None:
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("Chromium is neither on the PATH nor named by GENEVAL_CHROMIUM")
    with launched() as browser:
        yield browser


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as address:
        yield address


@pytest.fixture
def page(chromium, address):
    """A new tab. It fails the test if a page raises, or asks for anything from elsewhere."""
    context = chromium.new_context(viewport=VIEWPORT)
    context.set_default_timeout(PATIENCE_MS)
    tab, requested = context.new_page(), []
    tab.on("request", lambda request: requested.append(request.url))
    tab.goto(address)
    yield tab
    assert tab.get_by_test_id("stException").count() == 0
    assert [url for url in requested if not url.startswith((address, "data:", "blob:"))] == []
    context.close()
