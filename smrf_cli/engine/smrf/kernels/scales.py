"""The origin and unit in which the search measures points. No value is changed, and a few wild ones set neither.

    origin = mean(x)        unit = mean(|x - origin|)

Frames' heavy tails sway that unit less than a standard deviation. Values more than FENCE units away are left out of
both means if that divides the unit by INFLATION or more, and so on until it does not.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import kernel, subkernel

# A share p of wild values lies 1 / (2 p) units away or more, so this fence catches up to an eighth of all values.
FENCE = 4.0
# Not tuned. The fence narrows a Gaussian by 1% and an exponential by 10%, so such data keeps its plain mean and unit.
INFLATION = 4.0
LARGEST = 1e150  # the square of a larger value overflows, so it never sets a scale
FARTHEST = 1e30  # units; the search's float32 copy of a farther point stops here, to stay finite
# Units, or 16 standard deviations of a Gaussian; a farther point is no part of the bulk.
OUTLYING = 20.0  # a round figure whose tuning is not recorded


@subkernel
def _mean_and_deviation(values: np.ndarray, centre: float, reach: float) -> tuple[float, float, float]:
    """Of the values within `reach` of `centre`: their mean, and their mean and largest distance from it."""
    count = 0
    total = 0.0
    low = math.inf
    high = -math.inf
    for value in values:
        if abs(value - centre) <= reach:
            count += 1
            total += value
            low = min(low, value)
            high = max(high, value)
    if count == 0:
        return 0.0, 0.0, 0.0
    if low == high:  # their sum may have been rounded
        return low, 0.0, 0.0
    mean = total / count
    distances = 0.0
    for value in values:
        if abs(value - centre) <= reach:
            distances += abs(value - mean)
    return mean, distances / count, max(high - mean, mean - low)


@kernel
def origin_and_unit(values: np.ndarray) -> tuple[float, float]:
    """Of float64 values, with NaN for missing. The unit is 0 where they are all equal."""
    origin, unit, largest = _mean_and_deviation(values, 0.0, LARGEST)
    while largest > FENCE * unit:
        inner_origin, inner_unit, largest = _mean_and_deviation(values, origin, FENCE * unit)
        # Where the rest are all equal, as with a rare flag, the far values are all that there is to measure.
        if inner_unit == 0.0 or inner_unit * INFLATION > unit:
            break
        origin = inner_origin
        unit = inner_unit
    return origin, unit


@kernel
def standardise(images: np.ndarray, standard: np.ndarray, origin: np.ndarray, unit: np.ndarray) -> int:
    """Write float64 `images` (width, bindings) as `origin + unit * standard`; return how many dimensions vary.

    Only the result is rounded to float32, which could not hold centimetres in UTM metres.
    """
    varying = 0
    widest = 0.0
    for i in range(len(images)):
        origin[i], unit[i] = origin_and_unit(images[i])
        varying += unit[i] > 0.0
        widest = max(widest, unit[i])
    for i in range(len(images)):
        if unit[i] == 0.0:
            unit[i] = widest if widest > 0.0 else 1.0
        centre = origin[i]
        factor = 1.0 / unit[i]
        for row in range(images.shape[1]):
            place = (images[i, row] - centre) * factor
            standard[i, row] = math.copysign(FARTHEST, place) if abs(place) > FARTHEST else place
    return varying
