import pytest
from playwright.sync_api import expect

from tests.support.browsing import settle

pytestmark = pytest.mark.slow
DOUBLE_CLICK_MS = 300  # to Plotly, any second click so soon clears the selection


def point_at(page, trace):
    point = page.locator(".st-key-map .scatterlayer .trace").nth(trace).locator(".point").first
    box = point.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return page.locator(".hovertext")


def test_a_point_leads_to_its_photograph_and_a_lasso_to_several(page):
    page.get_by_role("button", name="Check the clinics").click()
    expect(page.locator(".ge-verdict")).to_have_text(["Outside", "Inside"])
    settle(page)
    opened = page.locator(".st-key-opened")
    for trace, words, images in ((0, "Of the source", 1), (-1, "Clicked", 2)):
        name = point_at(page, trace).text_content()
        page.mouse.down()
        page.mouse.up()
        expect(opened).to_contain_text(f"{words}: {name}")
        expect(opened.locator("img")).to_have_count(images)
        page.mouse.move(0, 0)
        expect(page.locator(".hovertext")).to_have_count(0)
        page.wait_for_timeout(DOUBLE_CLICK_MS)
        settle(page)
    page.get_by_text("Lasso", exact=True).click()
    expect(page.get_by_text("Draw around some points")).to_be_visible()
    settle(page)
    box = page.locator(".st-key-map .nsewdrag").bounding_box()
    for number, (across, down) in enumerate(
        [(0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99)]
    ):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=3)
        if number == 0:
            page.mouse.down()
    page.mouse.up()
    expect(opened).to_contain_text("30 in the lasso, 30 of them outside")
    expect(opened.locator("img")).to_have_count(8)

    page.set_viewport_size({"width": 390, "height": 844})
    settle(page)
    expect(page.locator(".ge-card .ge-lead").first).to_be_in_viewport(ratio=1)
    main = page.get_by_test_id("stMain")
    expect(main).to_have_js_property("scrollWidth", main.evaluate("main => main.clientWidth"))
