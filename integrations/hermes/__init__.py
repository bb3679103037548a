"""Adds `hermes kitbag ...` by handing over to the kitbag program, for the active profile."""

from __future__ import annotations

import argparse
import functools
import importlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from typing import Protocol

# Each command's help, and the words that start it in kitbag.
COMMANDS: dict[str, tuple[str, list[str]]] = {
    "kitbag": ("Import, sync and share what you have taught other agents", []),
    "import-agent": ("Import another agent's setup, with kitbag", ["import"]),
    "claw": ("Move from OpenClaw, with kitbag", ["claw"]),
}


class Context(Protocol):
    """The part of Hermes's plugin context that is used here."""

    def register_cli_command(
        self,
        name: str,
        help: str,
        setup_fn: Callable[[argparse.ArgumentParser], None],
        handler_fn: Callable[[argparse.Namespace], int],
    ) -> object: ...


def take_every_word(parser: argparse.ArgumentParser) -> None:
    # With no option prefix, even a leading flag is passed on.
    parser.prefix_chars = "\0"
    parser.add_argument("words", nargs=argparse.REMAINDER)


def hand_over(first: list[str], args: argparse.Namespace) -> int:
    program = shutil.which("kitbag")
    if program is None:
        print("kitbag is not on PATH; install it, then run this again", file=sys.stderr)
        return 1
    profile = str(importlib.import_module("hermes_constants").get_hermes_home())
    # HERMES_HOME alone would follow active_profile again.
    environment = {
        **os.environ,
        "HERMES_HOME": profile,
        "KITBAG_HERMES_PROFILE": profile,
    }
    return subprocess.call([program, *first, *args.words], env=environment)


def register(ctx: Context) -> None:
    cli = sys.modules.get("hermes_cli.main") or sys.modules["__main__"]
    taken = getattr(cli, "_BUILTIN_SUBCOMMANDS", ())
    for name, (summary, first) in COMMANDS.items():
        if name not in taken:
            ctx.register_cli_command(
                name, summary, take_every_word, functools.partial(hand_over, first)
            )
