"""The command that runs a Clus settings file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from smrf_cli.cli import running
from smrf_cli.cli.options import FILE, FOLDER, jobs_option, set_option
from smrf_cli.experiment.clus.switches import FLAGS, REFUSED, VALUED, Switches
from smrf_cli.files import OutputFolder


def _clus_switches(command: Callable[..., Any]) -> Callable[..., Any]:
    """Those that are refused are known too, so that each gets its reason."""
    for name, meaning in reversed((FLAGS | VALUED | dict.fromkeys(REFUSED, "")).items()):
        form: dict[str, Any] = {"metavar": "RANGE"} if name in VALUED else {"is_flag": True}
        command = click.option(f"-{name}", name, help=meaning, hidden=not meaning, **form)(command)
    return command


@click.command(context_settings={"allow_extra_args": True})
@click.argument("name", metavar="NAME[.s]", type=FILE)
@_clus_switches
@click.option("--out", type=FOLDER, help="Where spec.yaml and the results go.  [default: results/NAME]")
@click.option("--spec-only", is_flag=True, help="Write the spec, and stop.")
@jobs_option
@set_option
@click.pass_context
def clus(
    context: click.Context,
    name: Path,
    out: Path | None,
    spec_only: bool,
    jobs: int | None,
    overrides: tuple[str, ...],
    **given: Any,
) -> None:
    """Write the spec that a Clus settings file stands for, and run it."""
    switches = Switches({switch: value for switch, value in given.items() if value})
    if context.args:  # only now, since a refused switch may have had a value
        context.fail(f"Got unexpected extra argument ({context.args[0]})")

    from smrf_cli.experiment.clus.translation import Translation

    translation = Translation.of(name, switches)
    out = out or Path("results", translation.settings.path.stem)
    spec = OutputFolder(out).write("spec.yaml", translation.spec_text(out))
    click.echo("\n".join([f"The spec is {spec}.", *translation.remarks(), ""]))
    if spec_only:
        return
    runner = running.prepare(spec, out, jobs, overrides)
    running.train(runner)
    if translation.data.is_scored:
        running.show_results(runner, "train")
        runner = replace(runner)  # with a record of its own
        runner.cross_validate()
        running.conclude(runner, "cv")
    else:
        running.conclude(runner, "train")
