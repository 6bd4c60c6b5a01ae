"""The adferry command."""

import os
import sys
from io import TextIOWrapper

import typer

from adferry.commands import (
    adopt,
    attribute,
    audit,
    backfill,
    check,
    console,
    demo,
    doctor,
    exports,
    generate,
    init,
    plan,
    query,
    reconcile,
    refresh,
    sandbox,
    status,
)
from spec.errors import InputError

app = typer.Typer(
    help="Get Display & Video 360 and Campaign Manager 360 data into BigQuery, and keep it complete and right.",
    epilog="Exit status: 0 all well; 1 a problem remains; 2 wrong usage or file; 3 could not check.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    init.init,
    plan.plan,
    doctor.doctor,
    status.status,
    check.check,
    backfill.backfill,
    refresh.refresh,
    reconcile.reconcile,
    attribute.attribute,
    query.query,
    exports.exports,
):
    app.command()(command)
app.add_typer(generate.app, name="generate")
app.command()(adopt.adopt)
app.command()(audit.audit)
sandbox.app.command()(console.console)
app.add_typer(sandbox.app, name="sandbox")


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Names are in any script, whatever the locale.
    try:
        app(arguments, prog_name="adferry")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:  # The reader, such as head, has what it wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
