"""The command line. Only `parser` is imported up front, so that `--help` is quick."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from tdgui.cli.parser import parse
from tdgui.errors import EnvError, InputError


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # not every terminal has Greek letters
    try:
        command, options, overrides = parse(sys.argv[1:] if arguments is None else arguments)
        from tdgui.cli.commands import COMMANDS

        options.stdout = sys.stdout  # under --json, whatever an environment prints goes elsewhere
        with redirect_stdout(sys.stderr if getattr(options, "json", False) else sys.stdout):
            return COMMANDS[command](options, overrides)
    except (InputError, EnvError) as error:
        print(f"tdgui: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
