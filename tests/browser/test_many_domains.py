import pytest
from playwright.sync_api import expect

from tests.support.browsing import add_files, click, open_page, settle

pytestmark = pytest.mark.slow


def test_the_table_example_chooses_sources_judges_the_model_and_draws_the_map(
    page, busy_cores, tmp_path
):
    page.get_by_role("button", name="Check the states").click()
    expect(page.locator(".ge-card").first).to_be_visible()

    page.get_by_role("link", name="Choose sources").click()
    totals = page.locator(".ge-totals")
    expect(totals).to_contain_text("the best")
    best = totals.inner_text()
    settle(page)
    page.locator("[class*=st-key-tick] label").last.click()
    expect(totals).to_contain_text("against the best")
    ticked = totals.inner_text()
    assert ticked.split()[1] != best.split()[1]
    page.wait_for_url("**ticks=*")
    page.reload()
    expect(totals).to_have_text(ticked, use_inner_text=True)
    expect(page.get_by_text("Of 20 pairs of source and target")).to_be_visible()
    settle(page)
    click(page, "Tick the best")
    expect(totals).to_have_text(best, use_inner_text=True)
    cell = page.locator(".st-key-matrix .point").first
    cell.scroll_into_view_if_needed()
    cell.click(force=True)
    expect(
        page.get_by_text("samples of indiana fall outside the bound of illinois")
    ).to_be_visible()

    with busy_cores():
        open_page(page, "Model")
        expect(page.get_by_text("Waiting for a free core")).to_be_visible()
        expect(page.locator("[data-stale=true]")).to_have_count(0)
        page.get_by_role("button", name="Cancel").click()
        page.get_by_role("button", name="Resume").click()
    expect(page.locator(".ge-card").first).to_contain_text("Estimated accuracy")
    expect(page.locator(".ge-cards")).not_to_contain_text("inside")
    (tmp_path / "answers.csv").write_text("predicted\n0\n1\n1\n")
    add_files(page, "files of predictions", tmp_path / "answers.csv")
    expect(page.get_by_role("alert")).to_contain_text("3 rows do not line up with the samples")
