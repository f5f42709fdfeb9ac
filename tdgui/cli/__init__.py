"""The command line. Only `parser` is imported up front, so that `--help` is quick."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from tdgui.cli import spelling
from tdgui.cli.parser import parse
from tdgui.errors import EnvError, InputError

# The exit codes that a shell reports after SIGINT and SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors=spelling.ERRORS)
    try:
        try:
            return _carry_out(sys.argv[1:] if arguments is None else arguments)
        finally:
            if sys.stdout:  # pythonw has none
                sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Python flushes them again as it exits
        return PIPE_CLOSED


def _carry_out(arguments: Sequence[str]) -> int:
    try:
        command, options, overrides = parse(arguments)
        from tdgui.cli.commands import COMMANDS

        # Under --json, commands print to `options.stdout`, and whatever a user's code prints goes to stderr.
        options.stdout = sys.stdout
        with redirect_stdout(sys.stderr if getattr(options, "json", False) else sys.stdout):
            return COMMANDS[command](options, overrides)
    except (InputError, EnvError) as error:
        print(f"tdgui: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except MemoryError:
        print("tdgui: the computer ran out of memory.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
