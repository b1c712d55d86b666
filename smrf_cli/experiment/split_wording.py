"""How a data set's held-out examples were chosen, in words for a report."""

from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.plan import Split
from smrf_cli.experiment.spec import Source


def splits_in_words(source: Source, dataset: Dataset, splits: list[Split]) -> str:
    examples = dataset.examples
    tested = len(splits[0].test)
    if dataset.training_size < len(dataset):
        return f"The scores are from a separate test set of {tested:,} {examples}."
    extent = f"{len(splits)} splits" if len(splits) > 1 else f"one split, which holds out {tested:,} {examples}"
    opening = f"The scores are from {extent}."
    if dataset.given_folds is not None:
        return f"{opening} The folds came with the data."
    ways = []
    if dataset.order is not None:
        ways.append(f"A model is tested only on {examples} that are later in {source.order} than its training ones.")
    if dataset.coordinates is not None:
        region = f"a region of {' and '.join(source.coordinates)}" if source.coordinates else "a region"
        ways.append(f"A model is tested on {region} that it has not seen.")
    if dataset.groups is not None:
        shared = f"that share a value of {source.group}" if source.group else "that repeat each other"
        ways.append(f"The {examples} {shared} are held out together.")
    at_random = (
        f"The {examples} are held out at random. If they are related in time, space or origin, that flatters the "
        "models: give order, coordinates or group in the spec."
    )
    return " ".join([opening, *(ways or [at_random])])
