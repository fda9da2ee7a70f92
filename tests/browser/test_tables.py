import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.browsing import choose, open_page, run_check, settle
from benchmarks.made_images import write_images, write_model
from benchmarks.made_tables import patients, shuffled


def test_one_table_of_two_sites_is_dealt_into_source_and_target(page, tmp_path):
    new = patients(300, 1).assign(site="new", scale=["old", "<b>new</b>"] * 150)
    new[1::2] = shuffled(new[1::2], "weight", 0)
    old = patients(600, 0).assign(site="old", scale=["old", "<b>new</b>"] * 300)
    pd.concat([old, new]).to_csv(tmp_path / "sites.csv", index=False)
    open_page(page, "Data")
    page.locator("input[type=file]").first.set_input_files(tmp_path / "sites.csv")
    expect(page.get_by_text("900 rows of 9 columns")).to_be_visible()
    settle(page)
    choose(page, "Domain", "site")
    expect(page.get_by_text("categories sex, ward, scale")).to_be_visible()
    choose(page, "With no target given", "new")
    page.keyboard.press("Escape")
    run_check(page)
    expect(page.locator(".ge-verdict")).to_have_text("Outside")
    expect(page.locator(".ge-card")).to_contain_text("from the other columns moved")
    expect(page.locator(".ge-picks figure")).to_have_count(5)
    choose(page, "Break down by", "scale")
    expect(page.get_by_text("Where scale is <b>new</b>,")).to_be_visible()

    open_page(page, "Equations")
    expect(page.get_by_text("by the source's relation")).to_be_visible()
    expect(page.locator(".ge-equation").filter(has_text="weight =")).to_have_count(2)
    open_page(page, "Violations")
    page.locator(".scatterlayer .point").first.click(force=True)
    expect(page.get_by_text(": relation.")).to_be_visible()


def test_the_example_of_a_table_in_one_click(page):
    page.get_by_role("button", name="Check the states").click()
    expect(page.locator(".ge-card")).to_have_count(2)
    expect(page.locator(".ge-card").last).to_contain_text("the mean of area moved")
    expect(page.get_by_text("Real data: US census figures")).to_be_visible()


def test_images_with_a_backbone_and_uploaded_labels(page, tmp_path):
    pytest.importorskip("onnxruntime", reason="needs the extra onnx")
    folders = write_images(tmp_path / "a", 120, 0), write_images(tmp_path / "b", 40, 1, red=0.3)
    labels = pd.DataFrame({"name": [f"b/{n}.png" for n in range(40)], "camera": ["x", "y"] * 20})
    labels.to_csv(tmp_path / "cameras.csv", index=False)
    open_page(page, "Data")
    for number, folder in enumerate(folders):
        page.get_by_text("Local path", exact=True).nth(number).click()
        settle(page)
        page.locator("textarea").nth(number).fill(str(folder))
        page.locator("textarea").nth(number).press("Control+Enter")
        settle(page)
    backbone = page.get_by_role("textbox", name="Backbone")
    expect(backbone).to_have_value("resnet18")
    backbone.fill(str(write_model(tmp_path / "green.onnx")))
    backbone.press("Enter")
    settle(page)
    page.locator("input[type=file]").set_input_files(tmp_path / "cameras.csv")
    expect(page.get_by_text("Labels: cameras.csv")).to_be_visible()
    settle(page)
    run_check(page)
    expect(page.locator(".ge-card")).to_contain_text("The backbone absorbs this shift")
    expect(page.get_by_text("x (20)")).to_be_visible()
    open_page(page, "Equations")
    expect(page.get_by_text("What moved in the images")).to_be_visible()
    open_page(page, "Violations")
    expect(page.locator(".ge-pair img")).to_have_count(18)
