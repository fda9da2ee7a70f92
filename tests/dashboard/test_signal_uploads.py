"""Signal files are uploaded as they were published."""

import numpy as np
import pytest
from scipy.signal import lfilter


def test_the_files_of_a_wfdb_record_are_one_domain(dashboard, tmp_path):
    wfdb, chance = pytest.importorskip("wfdb"), np.random.default_rng(0)
    for name, pole in (("source", 0.9), ("target", -0.9)):
        values = lfilter([1], [1, -pole], chance.normal(size=(3000, 1)), axis=0)
        wfdb.wrsamp(name, 100, ["mV"], ["lead II"], values, fmt=["16"], write_dir=str(tmp_path))
        (tmp_path / f"{name}.atr").write_bytes(bytes(2))
    page = dashboard("data")
    for role in ("source", "target"):
        page.upload(f"of the {role}", *sorted(tmp_path.glob(f"{role}.*")))
    assert "lead II" in page.text
    assert "obeys the laws of source" in page.click("Run the check").text
