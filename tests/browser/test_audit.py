import pandas as pd
import pytest
from playwright.sync_api import expect

from geneval_core.simulators.catalogue import Simulation
from geneval_core.simulators.files import write_simulation
from tests.support.browsing import (
    add_files,
    click,
    download,
    name_paths,
    open_page,
    reload,
    run_check,
)

pytestmark = pytest.mark.slow


def test_photographs_are_labelled_in_place_and_a_reload_loses_nothing(page, tmp_path):
    for folder, seed in (("old", 0), ("new", 1)):
        write_simulation(
            Simulation("fundus", n=64 if folder == "old" else 24, seed=seed), tmp_path / folder
        )
        names = sorted(file.name for file in (tmp_path / folder).glob("*.jpg"))
        words = (["healthy", "referable"] * 32)[: len(names)]
        table = pd.DataFrame({"file": names, "label": words, "prediction": words})
        for stale in (tmp_path / folder).glob("*.csv"):
            stale.unlink()
        table.to_csv(tmp_path / folder / "labels.csv", index=False)
    open_page(page, "Data")
    name_paths(page, tmp_path / "old", tmp_path / "new")
    run_check(page)
    expect(page.locator(".ge-card").first).to_be_visible()
    open_page(page, "Model")
    click(page, "Draw the samples")

    true = table.set_index("file").label
    for number in (1, 2):
        expect(page.get_by_text(f"Sample {number} of 24")).to_be_visible()
        expect(page.locator(".ge-single img")).to_be_visible()
        click(page, true[page.locator(".ge-single figcaption").inner_text()])
    reload(page)
    expect(page.get_by_text("Sample 3 of 24")).to_be_visible()

    page.get_by_text("More samples, or a sheet").click()
    sheet = pd.read_csv(download(page, "Download the sheet").path())
    assert sheet.label.count() == 2 and "prediction" not in sheet
    sheet.assign(label=sheet["sample"].map(true)).to_csv(tmp_path / "filled.csv", index=False)
    add_files(page, "The sheet", tmp_path / "filled.csv")
    expect(page.get_by_text("Accuracy 100% (90% interval")).to_be_visible()
