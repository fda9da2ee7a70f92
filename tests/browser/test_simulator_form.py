from playwright.sync_api import expect

from benchmarks.browsing import settle


def choose(page, role, scenario):
    page.get_by_text("Simulator", exact=True).nth(int(role == "target")).click()
    settle(page)
    page.get_by_role("combobox", name=f"Scenario of the {role}").fill(f"{scenario}:")
    page.get_by_role("option").filter(has_text=f"{scenario}:").first.click()
    settle(page)


def test_a_fault_is_found_with_a_state_hidden(page):
    page.get_by_role("link", name="Data").first.click()
    choose(page, "source", "f8")
    choose(page, "target", "f8-stuck")
    for state in ("x2", "x3"):
        page.get_by_test_id("stButtonGroup").get_by_text(state, exact=True).click()
        settle(page)
    for plot in page.get_by_test_id("stPlotlyChart").all():
        expect(plot.get_by_text("x1", exact=True)).to_be_visible()
        expect(plot.get_by_text("x2", exact=True)).to_have_count(0)
    page.get_by_role("button", name="Run the check").first.click()
    expect(page.locator(".ge-verdict")).to_have_text("Outside")


def test_each_domain_of_a_shift_is_a_target(page):
    page.get_by_role("link", name="Data").first.click()
    choose(page, "source", "anti-causal")
    choose(page, "target", "anti-causal")
    page.get_by_role("button", name="Run the check").first.click()
    expect(page.locator(".ge-card")).to_have_count(2)
    expect(page.locator(".ge-card").filter(has_text="anti-causal F")).to_contain_text("Outside")
