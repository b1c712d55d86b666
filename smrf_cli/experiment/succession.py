"""Retiring the results that a run outdates, be they its own command's or the other's."""

from contextlib import suppress
from dataclasses import dataclass, field

from smrf_cli.errors import InputError, abridge
from smrf_cli.experiment.freshness import Basis, without_outdated
from smrf_cli.experiment.results import COMMANDS, Record, Run
from smrf_cli.experiment.results_folder import store_record, stored_record, sweep
from smrf_cli.experiment.spec_file import SpecFile, load_spec
from smrf_cli.files import OutputFolder
from smrf_cli.notices import notify


@dataclass
class Succession:
    """One run's taking over of a folder. Its methods need the folder's turn."""

    out: OutputFolder
    command: str
    record: Record  # the run's, which gains results as it goes
    file: SpecFile
    _moved: list[str] = field(default_factory=list)
    _notices: list[str] = field(default_factory=list)

    def begin(self) -> None:
        """Leave only results that this run would not contradict, so that it may stop anywhere."""
        self._notices = []
        for command in COMMANDS:
            stored = stored_record(self.out, command)
            if stored is None:
                # The other command's record may be there though we cannot read it, and then its files stay too.
                if command == self.command or not (self.out.root / f"{command}.json").exists():
                    self._moved += sweep(self.out, command, None)
                continue
            if command == self.command:
                current = self._still_current_of_this_command(stored)
            else:
                current = self._still_current_of_other_command(stored)
            if current != stored:
                store_record(self.out, command, current)
            self._moved += sweep(self.out, command, current)
            if command != self.command:
                self._notices += Run(self.out.root.resolve().name, command, current).outdated_notices()

    def finish(self) -> None:
        """Enter the run's results, whose files are in place, and say what became of others."""
        store_record(self.out, self.command, self.record)
        self._moved += sweep(self.out, self.command, self.record)
        for notice in self._notices:
            notify(notice)
        if moved := [path for name in self._moved if (path := self.out.root / name).exists()]:
            notify(f"Model files that are no longer current were moved to: {abridge(moved)}")

    def break_off(self) -> None:
        """Enter the results that a stopped run has written, beside those that `begin` left."""
        if not any(dataset.models for dataset in self.record.datasets.values()):
            return
        if stored := stored_record(self.out, self.command):
            for name, dataset in stored.datasets.items():
                self.record.datasets[name].models = dataset.models | self.record.datasets[name].models
            for name, reasons in stored.outdated.items():
                renewed = self.record.datasets[name].models if name in self.record.datasets else {}
                self.record.outdated[name] = {model: why for model, why in reasons.items() if model not in renewed}
        with suppress(OSError):  # a full disk may be what stopped the run, and that error says more
            store_record(self.out, self.command, self.record)

    def _still_current_of_this_command(self, stored: Record) -> Record:
        """This run rewrites these files, so whatever else shapes them must be the same too."""
        fallback = ""
        if stored.versions != self.record.versions:
            fallback = "smrf or a library has changed"
        elif self.command == "cv" and stored.spec["evaluation"] != self.record.spec["evaluation"]:
            fallback = "the evaluation has changed"
        return without_outdated(stored, Basis.of(self.record), fallback)

    def _still_current_of_other_command(self, stored: Record) -> Record:
        """What `--set` leaves out of this run is still in the spec, as when one trains only the best model."""
        if not stored.reconciled:  # 0.1.0's digests differ for the same data, so its files stay where they are
            return stored
        latest = Basis.of(self.record)
        try:
            written = load_spec(self.file.path).spec.model_dump(mode="json")
        except InputError:  # only its overrides make it a spec
            return without_outdated(stored, latest)
        unread = {name: digest for name, digest in Basis.of(stored).digests.items() if name in written["data"]}
        return without_outdated(stored, latest.completed_by(unread, written["models"]))
