"""The numbers that kernels share with the descriptors in `mappings` and `shapes`. This file imports no numba.

They are compiled into the kernels, so they stand in this folder, where an edit renews the cache. Model files hold
names, so a code may be any number that is free.
"""

# Mapping functions
VALUE, DIFFERENCE, DISTANCE, SAME, FRAME, SCALED_FRAME, ANGLE, TURN, SWING, OWN_FRAME, LINKED, LINK = range(12)
ORDER, NEAREST, NEARBY = range(12, 15)
CLOSEST, CLOSEST_TIME, APPROACH, RETREAT, MEAN_DISTANCE, GREATEST_DISTANCE, TOGETHER = range(15, 22)
TRACK_FUNCTIONS = TOGETHER - CLOSEST + 1  # their codes follow each other

# Shapes
ELLIPSOID, ALIGNED, HALF_SPACE, BOX, CATEGORIES, ANYWHERE, SIGN = range(7)

WIDE = 12  # dimensions, beyond which a region selects among them; a round figure whose tuning is not recorded
