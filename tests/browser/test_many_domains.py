from playwright.sync_api import expect

from tests.support.browsing import settle


def test_the_table_example_chooses_sources_judges_the_model_and_draws_the_map(
    page, busy_cores, tmp_path
):
    page.get_by_role("button", name="Check the states").click()
    expect(page.locator(".ge-card").first).to_be_visible()

    page.get_by_role("link", name="Choose sources").click()
    totals = page.locator(".ge-totals")
    expect(totals).to_contain_text("the best")
    best = totals.inner_text()
    page.get_by_test_id("stCheckbox").last.click()
    expect(totals).to_contain_text("against the best")
    assert totals.inner_text().split()[1] != best.split()[1]
    page.reload()
    expect(totals).to_have_text(best, use_inner_text=True)

    with busy_cores():
        page.get_by_role("link", name="Model").click()
        page.get_by_role("button", name="Cancel").click()
        page.get_by_role("button", name="Resume").click()
    expect(page.locator(".ge-card").first).to_contain_text("Estimated accuracy")
    expect(page.locator(".ge-cards")).not_to_contain_text("inside")
    (tmp_path / "answers.csv").write_text("predicted\n0\n1\n1\n")
    settle(page)
    page.get_by_text("Label and predictions").click()
    with page.expect_response(lambda response: "upload_file" in response.url):
        page.locator("input[type=file]").first.set_input_files(tmp_path / "answers.csv")
    expect(page.get_by_text("answers.csv")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Estimate the accuracy").click()
    expect(page.get_by_role("alert")).to_contain_text("3 rows do not line up with the samples")

    page.get_by_role("link", name="Violations").click()
    page.get_by_role("button", name="Draw the map").click()
    expect(page.get_by_text("Of 20 pairs of source and target")).to_be_visible()
    settle(page)
    cell = page.get_by_test_id("stPlotlyChart").last.locator(".point").first
    cell.scroll_into_view_if_needed()
    cell.click(force=True)
    expect(
        page.get_by_text("samples of indiana fall outside the bound of illinois")
    ).to_be_visible()
