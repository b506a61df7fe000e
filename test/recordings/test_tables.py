"""Tables, as labs and spreadsheets save them."""

import math
import os
from pathlib import Path

import numpy as np
import pytest

from nsl_ros.errors import NslError

ROWS = [(0.05 * i, math.sin(i / 10), 2 * math.cos(i / 10), (i % 7 - 3) / 4) for i in range(12)]


def table(header="time,theta,omega,torque", form="{:.2f},{:.6f},{:.6f},{}", rows=ROWS):
    return "\n".join([header, *(form.format(*row) for row in rows), ""])


def saved(text):
    Path("t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return "t.csv"


def scaled(*factors, offset=0):
    return (np.array(ROWS) * factors + [offset, 0, 0, 0]).tolist()


SPELLINGS = {
    "plain": table(),
    "windows": "\ufeff" + table().replace("\n", "\r\n"),
    "european": table().replace(",", ";").replace(".", ","),
    "quoted commas": table(form='"{:.2f}";"{:.6f}";"{:.6f}";"{}"')
    .replace(".", ",")
    .replace(";", ","),
    "tabs": table().replace(",", "\t"),
    "numpy": table("# time theta omega torque", "{:.8e} {:.8e} {:.8e} {:.8e}"),
    "titled": "Pendulum, run 3\n\n" + table() + ",,,\nMean,0.1,0.2,0.3\n",
    "reordered": table("note, Torque ,OMEGA,Theta,t", "fine,{3},{2},{1},{0}"),
    "newest first": table(rows=ROWS[::-1]),
    "typeset": table().replace("-", "−"),
    "milliseconds": table("Time (ms),theta,omega,torque", rows=scaled(1e3, 1, 1, 1)),
    "a row of units": table("time,theta,omega,torque\nms,rad,rad/s,Nm", rows=scaled(1e3, 1, 1, 1)),
    "degrees": table(
        "time_s,theta [deg],omega [rpm],torque", rows=scaled(1, 57.29578, 9.549297, 1)
    ),
    "excel": table(
        "Time [µs],theta [°],omega [deg/sec],torque", rows=scaled(1e6, 57.29578, 57.29578, 1)
    ).encode("cp1252"),
    "rostopic": table(
        "%time,theta,omega,torque", "{:.0f},{},{},{}", scaled(1e9, 1, 1, 1, offset=1.7e18)
    ),
    "dates": table(form="2024-03-01 12:30:{:05.2f},{},{},{}"),
    "cut off": table() + "0.6",
    "cut within a number": table() + "0.6,0.93,7.2e",
    "no last line end": table().strip(),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_steps(read, text):
    rows, _ = read(saved(text))
    steps = np.column_stack([rows["signals"], rows["applied"], rows["next_signals"]])
    numbers = np.array(ROWS)
    assert steps == pytest.approx(np.hstack([numbers[:-1, 1:], numbers[1:, 1:3]]), abs=1e-5)


def test_columns_may_have_rates_of_their_own_and_other_names(read):
    lines = [f"{t},{theta},{omega},\n{t + 0.001},,,{torque}" for t, theta, omega, torque in ROWS]
    rows, _ = read(
        saved("\n".join(["time,q,omega,u", *lines])), columns={"theta": "q", "torque": "u"}
    )
    assert np.hstack([rows["signals"], rows["applied"]]).tolist() == [[*r[1:]] for r in ROWS[:10]]


def test_a_unit_is_converted_or_else_named(read):
    text = table("time,q_deg,omega,torque [mNm]", rows=scaled(1, 57.29578, 1, 1))
    rows, said = read(saved(text), columns={"theta": "q_deg"})
    assert rows["signals"] == pytest.approx(np.array(ROWS)[:-1, 1:3], abs=1e-5)
    assert "Took torque as it stands: its unit, 'mnm', is not known" in said


def test_rows_from_a_loop_that_runs_a_little_slow_stay_whole(read):
    rows, said = read(saved(table(form="{},{},{},{}", rows=scaled(1.04, 1, 1, 1))))
    assert np.hstack([rows["signals"], rows["applied"]]).tolist() == [[*r[1:]] for r in ROWS[:-1]]
    assert "every 0.052 s, not 0.05 s" in said


def test_a_lost_row_is_a_gap(read):
    rows, _ = read(saved(table(form="{},{},{},{}", rows=ROWS[:6] + ROWS[7:])))
    assert rows["signals"].tolist() == [[*r[1:3]] for r in ROWS[:5] + ROWS[7:-1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("PK\3\4\0\0", "save a spreadsheet as CSV in UTF-8"),
        pytest.param("time," + "x" * 200_000, "in line 1, field larger than", id="one long line"),
        (table(rows=[]), "fewer than two rows"),
        (table("time,angle,omega,torque"), "no column 'theta', only time, angle, omega, torque; "),
        (table("time,theta,omega,torque,theta"), "2 columns called 'theta'"),
        (table().replace("0.099833", "#REF!"), "line 3, column 'theta', '#REF!' is not a number"),
        (table().replace("0.099833", '"1,234"'), "'1,234' has ',' as its decimal mark"),
        (table().replace("0.099833", "0,099833"), "line 3 has 5 cells, and the header 4"),
        (table(form="{},{},,{}"), "the column 'omega' is empty"),
        (table(rows=scaled(1e3, 1, 1, 1)), "readings are 50 s apart, and the period is 0.05 s"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(read, text, cause):
    with pytest.raises(NslError, match=r"^t\.csv: ") as error:
        read(saved(text))
    assert cause in str(error.value)


@pytest.mark.skipif("NSL_RECORDINGS" not in os.environ, reason="see docs/development.md")
def test_the_recordings_of_a_real_acrobot_import_and_are_reported(nsl):
    tables = sorted(Path(os.environ["NSL_RECORDINGS"]).glob("acrobot_0?.csv"))
    names = "theta1=pos_meas1 theta2=pos_meas2 omega1=vel_meas1 omega2=vel_meas2 torque=tau_meas2"
    columns = [f"--column={pair}" for pair in names.split()]
    code, said = nsl("import", "acrobot_robot", *tables, *columns, "--out", "run")
    assert code == 0
    assert said.count("used 3.9 s") == 3
    assert nsl("report", "run")[0] == 0
