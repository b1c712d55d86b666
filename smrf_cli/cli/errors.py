"""How commands end when something goes wrong: one message, and no traceback."""

import os
import sys
import warnings
from typing import Any

import click

from smrf_cli.errors import InputError


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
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
