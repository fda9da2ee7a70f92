import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.browsing import choose, name_paths, open_page, run_check, settle
from tests.support.made_images import write_images, write_model
from tests.support.made_tables import patients, shuffled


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


def test_uploaded_hospitals_are_ranked_and_embeddings_are_judged(page, tmp_path):
    sites = {"alike": patients(300, 0), "unlike": shuffled(patients(300, 1), "weight", 0)}
    sites["unlike"]["height"] *= 1.2
    for name, frame in sites.items():
        frame.assign(ill=[0, 1] * 150).to_csv(tmp_path / f"{name}.csv", index=False)
    patients(200, 2).to_csv(tmp_path / "new.csv", index=False)
    open_page(page, "Data")
    uploaders = page.locator("input[type=file]")
    uploaders.first.set_input_files([tmp_path / f"{name}.csv" for name in sites])
    expect(page.get_by_text("in 2 files")).to_be_visible()
    settle(page)
    uploaders.nth(1).set_input_files(tmp_path / "new.csv")
    expect(page.get_by_role("alert")).to_contain_text("Name it with “Label” if it is one")
    choose(page, "Label", "ill")
    run_check(page)
    expect(page.locator(".ge-card")).to_contain_text("alike + unlike")
    open_page(page, "Choose sources")
    expect(page.get_by_text("For new, train on alike.")).to_be_visible()

    open_page(page, "Model")
    page.get_by_text("Embeddings", exact=True).click()
    for number, name in enumerate(("sources", "new")):
        rows = np.random.default_rng(number).normal(3 * number, size=(200, 8))
        np.save(tmp_path / f"{name}.npy", rows)
        with page.expect_response(lambda response: "upload_file" in response.url):
            uploaders.nth(1 + number).set_input_files(tmp_path / f"{name}.npy")
        settle(page)
    page.get_by_role("button", name="Check the embeddings").click()
    expect(page.locator(".ge-table")).to_contain_text("only in the embeddings")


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
    name_paths(page, *folders)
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
