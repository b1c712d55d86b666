import numpy as np

COLUMNS = {"id": "key", "a": "numeric", "b": "numeric", "c": "{x,y}", "u": "numeric", "v": "numeric", "k": "{p,q}"}


def arff(rows=40, seed=0, first_id=0):
    random = np.random.default_rng(seed)
    lines = [f"@attribute {name} {kind}" for name, kind in COLUMNS.items()]
    cells = [
        f"r{first_id + row},{a:.4f},{b:.4f},{'xy'[row % 2]},{10 * (a > 0.5) + b:.4f},{a + b:.4f},{'pq'[int(a > 0.5)]}"
        for row, (a, b) in enumerate(random.random((rows, 2)))
    ]
    return "\n".join(["@relation made", *lines, "@data", *cells, ""])
