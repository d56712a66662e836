"""The `thinslab` command. Any module of this package that has a `command` is a subcommand."""

import importlib
import io
import pkgutil
import sys
from typing import Any

import click

import thinslab.cli
from thinslab.errors import InputError


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """Listing the commands imports every module here, so those import heavy libraries only when they run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in self._modules() if self.get_command(ctx, name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._modules():
            return None
        return getattr(importlib.import_module(f"thinslab.cli.{cmd_name}"), "command", None)

    @staticmethod
    def _modules() -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(thinslab.cli.__path__))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough
        except OSError as error:
            raise BadInput(
                f"{error.filename}: {error.strerror}." if error.filename else str(error)
            ) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="thinslab")
def main() -> None:
    """Bayesian sparse regression for tables with far fewer rows than predictors."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot hold every column name
        sys.stdout.reconfigure(errors="backslashreplace")
