"""What Derhami and Mehrabi (2011) report. These figures are only ever compared with."""

from nsl_ros.studies.protocol import METHODS, acrobot, car

MEASURES = {
    "ldi": "LDI",
    "success": "Success %",
    "length": "Length",
    "test_success": "Test success %",
    "test_length": "Test length",
}
TABLE_1 = {
    experiment: dict(zip(MEASURES, values, strict=True))
    for experiment, values in {
        car("nsl", 1.0, 0.2): (47.83, 89.75, 147.34, 98.25, 67.42),
        car("framling", 1.0, 0.2): (51.73, 90.85, 143.74, 97.33, 77.12),
        car("nsl", 0.1, 0.2): (44.26, 93.07, 128.11, 98.33, 68.66),
        car("framling", 0.1, 0.2): (45.16, 92.62, 130.55, 97.11, 76.58),
        car("nsl", 0.01, 0.1): (50.30, 89.86, 165.28, 82.93, 170.32),
        car("framling", 0.01, 0.1): (51.14, 89.44, 164.41, 81.92, 175.41),
        car("nsl", 5.0, 0.2): (53.50, 85.29, 180.87, 99.16, 64.05),
        car("framling", 5.0, 0.2): (53.06, 84.55, 184.52, 97.83, 71.03),
    }.items()
}
# (T0, η0) of each pair of rows. The histograms of figures 5 and 6 are of the first.
SCHEDULES = tuple(dict.fromkeys((experiment.t0, experiment.eta0) for experiment in TABLE_1))

ACROBOT_CONVERGENCE = {"nsl": 15, "framling": 23}  # episodes
ACROBOT_DISCOUNT = 0.9
# The acrobot is also run with the car's discount, to give its claims a second chance.
KINDER_DISCOUNT = 0.99
ACROBOTS = tuple(
    acrobot(method, discount)
    for discount in (ACROBOT_DISCOUNT, KINDER_DISCOUNT)
    for method in METHODS
)
