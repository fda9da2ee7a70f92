"""Simulated signals in the layouts of oscilloscopes, loggers and historians."""

import io

import edfio
import numpy as np
import pandas as pd
import pytest

from geneval_core import InputError
from geneval_core.data.annotations import annotations_of
from geneval_core.data.loading import load_domains
from geneval_core.settings import Settings
from tests.support import exports
from tests.support.exports import ROWS, TIMES, WAVES, read, saved


def text(head, row):
    """`row` is a template of the row's number `n`, its seconds `s`, its date `t`, `a` and `b`."""
    rows = enumerate(zip(TIMES, WAVES, strict=True))
    lines = [
        row.format(n=n, s=n / 100, t=t, a=a, b=b, wrapped=n % 16, packet=TIMES[n // 6])
        for n, (t, (a, b)) in rows
    ]
    return "\n".join([head, *lines]) + "\n"


LAYOUTS = {
    "settings with numbers": ("Model,M4\nUnits,V,V\nGain,10,10\nLabel,,\nTIME,a,b", "{s},{a},{b}"),
    "settings that are wider": ("Scope,7,Wave\nParts,1,Size,60\nTime,a,b", "{s},{a},{b}"),
    "a step in the header": ("a,b,t0 =-1e-01, tInc = 1.0e-02,", "{a},{b},,"),
    "a rate and a counter that wraps": (
        '# {"sampling rate": 100, "mode": 0}\nseq\ta\tb',
        "{wrapped}\t{a}\t{b}",
    ),
    "a rate and stamps of packets": ("%Sample Rate = 100 Hz\na,b,Received", "{a},{b},{packet}"),
    "a serial number": ("time,a,b,Serial Number", "{s},{a},{b},1234567"),
    "ActiGraph": ("--- Created By ActiGraph GT3X at 100 Hz Filter Normal ---\na,b", "{a},{b}"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_its_channels_and_rate(tmp_path, layout):
    columns, found = read(saved(tmp_path, "a.csv", text(*LAYOUTS[layout])))
    assert (columns.states, len(found.names)) == (("a", "b"), 1)
    assert found.step == pytest.approx(0.01)
    np.testing.assert_array_equal(found.values, WAVES)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (",result,_start,_time,_value,_field", ",,2030-01-01T00:00:00Z,{t},{value},{tag}"),
        ("entity_id,state,last_changed", "{tag},{value},{t}"),
        ("VarName;TimeString;VarValue;Time_ms", "{tag};{t:%d.%m.%Y %H:%M:%S};{value};{n}"),
        ("Messstelle;Zeitstempel;Messwert", "{tag};{t};{value}"),
    ],
)
def test_a_historians_export_gives_a_column_a_tag(tmp_path, header, row):
    rows = [row.replace("{tag}", tag).replace("{value}", f"{{{tag}}}") for tag in ("a", "b")]
    columns, found = read(saved(tmp_path, "a.csv", text(header, "\n".join(rows))))
    assert (columns.states, found.step) == (("a", "b"), 300)
    np.testing.assert_array_equal(found.values, WAVES)


def test_a_date_beside_a_time_of_day_is_no_recording():
    stamps = pd.date_range("2030-02-03", periods=24 * 6, freq="h")
    frame = pd.DataFrame({"Day": stamps.strftime("%Y-%m-%d"), "Time": stamps.strftime("%H:%M")})
    columns, found = read(frame.assign(x=np.sin(np.arange(len(frame)) / 9)))
    assert (columns.id, found.segments.lengths.tolist()) == (None, [len(frame)])


@pytest.mark.parametrize(
    ("at", "field"), [(168, b" " * 16), (236, b"6".ljust(8, b"\0")), (244, b"1,0     ")]
)
def test_an_edf_header_as_some_recorders_write_it(tmp_path, at, field):
    whole = exports.edf()
    found = read(saved(tmp_path, "a.edf", whole[:at] + field + whole[at + len(field) :]))[1]
    assert found.step == 0.1
    np.testing.assert_allclose(found.values, WAVES, atol=1e-4)


def test_a_hypnogram_is_skipped_beside_its_recording_and_refused_alone(tmp_path):
    edfio.Edf([], annotations=[edfio.EdfAnnotation(0, 30, "W")]).write(stages := io.BytesIO())
    with pytest.raises(InputError, match="holds annotations"):
        read(saved(tmp_path, "a-stages.edf", stages.getvalue()))
    saved(tmp_path, "b.edf", exports.edf())
    found = read(tmp_path)[1]
    assert (found.names, [item.name for item in found.skipped]) == (("b",), ["a-stages.edf"])


def test_what_holds_for_many_files_is_said_once(tmp_path):
    for number in range(8):
        signals = [("a", WAVES[:, 0], 10, "mV" if number else "uV"), ("b", WAVES[::2, 1], 5, "uV")]
        saved(tmp_path, f"{number}.edf", exports.edf(signals))
    slower, converted = read(tmp_path)[1].warnings
    assert "0.edf and 7 more: 'b': sampled more slowly" in slower
    assert "1.edf and 6 more: 'a' was converted from mV to uV" in converted


@pytest.mark.parametrize("ending", ["edf", "csv"])
def test_a_window_is_annotated_by_its_middle_row_in_its_own_file(tmp_path, ending):
    for number in range(3):
        values = WAVES[:, 0] + number
        as_text = pd.DataFrame({"t": np.arange(ROWS) / 10, "a": values}).to_csv(index=False)
        content = exports.edf([("a", values, 10, "uV")]) if ending == "edf" else as_text
        saved(tmp_path, f"{number}.{ending}", content)
    domains = list(load_domains(tmp_path, "data", Settings()))
    item, start = np.array([2, 0, 2, 2]), np.array([30, 10, 0, 30])
    found = annotations_of(domains, read(tmp_path)[1], item, start, start + 11, None)
    np.testing.assert_allclose(found["a"], WAVES[start + 5, 0] + item, atol=1e-3)


def test_a_wav_that_was_written_to_a_pipe(tmp_path):
    from scipy.io import wavfile

    wavfile.write(stream := io.BytesIO(), 100, (WAVES * 2**14).astype("<i2"))
    whole, unknown = stream.getvalue(), b"\xff" * 4
    content = whole[:4] + unknown + whole[8:40] + unknown + whole[44:]
    assert read(saved(tmp_path, "a.wav", content))[1].values.shape == (ROWS, 2)


def test_arrays_take_their_step_and_names_from_what_lies_beside_them(tmp_path):
    saved(tmp_path, "a.mat", exports.matlab(a=WAVES[:, 0], b=WAVES[:, 1], Ts=0.01))
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("run/data", data=WAVES).attrs["channel_names"] = ["a", "b"]
        file["run"].attrs["dt"] = 0.01
    for name in ("a.mat", "a.h5"):
        columns, found = read(tmp_path / name)
        assert (columns.states, found.step) == (("a", "b"), 0.01)
