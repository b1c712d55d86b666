"""How commands end when something goes wrong: one message, and no traceback."""

import os
import shlex
import sys
import warnings
from typing import Any

import click

from smrf_cli.errors import InputError
from smrf_cli.notices import notify


class Commands(click.Group):
    def resolve_command(self, context: click.Context, arguments: list[str]) -> Any:
        if arguments[0] != "clus" and not context.resilient_parsing:
            _refuse_clus_settings(arguments)
        return super().resolve_command(context, arguments)

    def invoke(self, context: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: notify(f"Warning: {message}")
                return super().invoke(context)
        except InputError as error:
            message = str(error)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            message = f"{error.filename or 'A file'}: {error.strerror or error}. Check the path and the free space."
        except MemoryError:
            message = "The machine ran out of memory. Use fewer --jobs, a smaller model or less data."
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            sys.stdout.flush()
            os._exit(130)  # a normal exit would wait for running kernels; files are written whole or not at all
        click.echo(f"Error: {message}", err=True)
        raise SystemExit(2)


def _refuse_clus_settings(arguments: list[str]) -> None:
    for argument in arguments:
        if argument.lower().endswith(".s") and os.path.isfile(argument):  # noqa: PTH113  (Path's may raise)
            raise InputError(
                f"{argument}: this is a Clus settings file. Run it with `smrf clus {shlex.quote(argument)}`, and "
                "Clus's switches, such as -xval or -forest. That also writes the equivalent spec."
            )
