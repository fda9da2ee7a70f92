from playwright.sync_api import expect

from tests.support.browsing import open_page, run_check, settle, simulate

TEMPLATE_FIT_MS = 600_000  # it takes about a minute, and this is no test of speed


def test_a_fault_is_found_with_a_state_hidden(page):
    open_page(page, "Data")
    simulate(page, "source", "f8")
    simulate(page, "target", "f8-stuck")
    for state in ("x2", "x3"):
        page.get_by_test_id("stButtonGroup").get_by_text(state, exact=True).click()
        settle(page)
    for plot in page.get_by_test_id("stPlotlyChart").all():
        expect(plot.get_by_text("x1", exact=True)).to_be_visible()
        expect(plot.get_by_text("x2", exact=True)).to_have_count(0)
    run_check(page)
    expect(page.locator(".ge-verdict")).to_have_text("Outside", timeout=TEMPLATE_FIT_MS)


def test_each_domain_of_a_shift_is_a_target(page):
    open_page(page, "Data")
    simulate(page, "source", "anti-causal")
    simulate(page, "target", "anti-causal")
    run_check(page)
    expect(page.locator(".ge-card")).to_have_count(2)
    expect(page.locator(".ge-card").filter(has_text="anti-causal F")).to_contain_text("Outside")
