"""Commands and flags. Every setting's flag is made from the settings model."""

import argparse
import os
import re
from collections.abc import Sequence
from typing import Any, NoReturn

import tdgui
from tdgui.errors import InputError, suggest

OVERVIEW = """\
A workbench for tabular temporal-difference learning.

  tdgui [PRESET | LESSON | FILE]   open the window
  tdgui train PRESET | FILE        train without a window
  tdgui solve PRESET | FILE        find the exact values, by dynamic programming
  tdgui export RUN OUT             write a saved run's table in another format
  tdgui check CODE | TABLE | LOG   check your own algorithm, Q-table, or log of updates
  tdgui check FOLDER               check a whole class's work
  tdgui study LESSON | FILE        run many seeds, and write figures and tables
  tdgui plot RUN | FOLDER          draw one figure of a saved run or study
  tdgui worksheet PRESET | FILE    write updates to work by hand, and their answers
  tdgui book [RESULT ...]          recompute the figures of Sutton and Barto's book
  tdgui list                       name the presets, tasks, algorithms and lessons

Each command has its own --help. The window takes the flags of `tdgui train` too."""
EXAMPLES = {
    "": ["tdgui cliff", "tdgui train frozenlake --out q.csv", "tdgui study dyna --out results"],
    "train": [
        "tdgui train cartpole --seed 3 --out run.tdrun q.npy",
        "tdgui train --env Taxi-v4 --algorithm sarsa --lambda 0.9 --episodes 5000 --json",
        "tdgui train cliff --epsilon kind=linear,start=1,end=0",
        "tdgui train cliff --algorithm mine.py --algorithm-options sigma=0.3",
        "tdgui train mountaincar --buckets 8 8 --tilings 8 --alpha 0.5 --episodes 500",
        "tdgui train run.tdrun --episodes 1000 --out run.tdrun    (1,000 more)",
    ],
    "solve": [
        "tdgui solve frozenlake --out q.csv",
        "tdgui solve --env robot.csv --gamma 0.9 --method policy-iteration",
        "tdgui solve cliff --method value-iteration --in-place --history sweeps.csv",
    ],
    "export": ["tdgui export run.tdrun q.csv"],
    "check": [
        "tdgui check mine.py --algorithm sarsa --lambda 0.9",
        "tdgui check q.csv --env FrozenLake-v1 --gamma 0.95",
        "tdgui check log.csv --env Taxi-v4 --alpha 0.5",
        "tdgui check submissions --env FrozenLake-v1 --out grades.csv",
        "tdgui check submissions --algorithm sarsa --out grades.csv    (runs their code; this is no sandbox)",
    ],
    "study": ["tdgui study dyna --out results", "tdgui study cliff --vary alpha=0.1,0.5 --seeds 100 --out sweep"],
    "plot": [
        "tdgui plot run.tdrun --figure kind=state_value state=2,0 log_x=true --out value.pdf",
        "tdgui plot results --figure kind=differences band=bootstrap size=5,3 font=serif --out pairs.png",
    ],
    "worksheet": [
        "tdgui worksheet run.tdrun --out sheet.html",
        "tdgui worksheet cliff --algorithm q-learning --questions 6 --out sheet.html",
    ],
    "book": [
        "tdgui book --out book",
        "tdgui book 7.2 10.4 --out book",
        "tdgui book example-6.2 9 --out book    (an example, and all of chapter 9)",
    ],
    "list": ["tdgui list presets", "tdgui list algorithms"],
}
FIGURE_HELP = "a figure's keys, such as kind, metric, band, each_seed, log_y, title, size and font"
FORMATS = ".tdrun, .csv, .npy, .json, .pkl, .py or .toml"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def parse(arguments: Sequence[str]) -> tuple[str, argparse.Namespace, dict[str, Any]]:
    """The command, its own options, and the settings that were given as flags."""
    command = arguments[0] if arguments and arguments[0] in EXAMPLES else ""
    parser = Parser(
        prog=f"tdgui {command}".strip(),
        usage="%(prog)s [-h] ...",
        description=None if command else OVERVIEW,
        epilog="examples:\n  " + "\n  ".join(EXAMPLES[command]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    _add_options(parser.add_argument, command)
    rest = list(arguments[1:] if command else arguments)
    wants_overview = not command and any(flag in rest for flag in ("-h", "--help", "--version"))
    takes_settings = command not in ("list", "book") and not wants_overview
    keys = _add_settings(parser, only_code=command in ("export", "plot")) if takes_settings else []
    options, unknown = parser.parse_known_args(_with_negatives_marked(_with_orders_attached(rest)))
    if unknown:
        flags = [flag for action in parser._actions for flag in action.option_strings]
        word = unknown[0].partition("=")[0]
        remedy = suggest(word, flags) if word.startswith("-") else ""
        raise InputError(f"{word} is not expected here. {remedy}".strip())
    typed = {key: getattr(options, key) for key in keys}
    return command, options, {key: _value(key, given) for key, given in typed.items() if given is not None}


def _add_options(add: Any, command: str) -> None:
    if command == "":
        add("source", nargs="?", metavar="PRESET | LESSON | FILE", help="what the window opens")
        add("--version", action="version", version=f"tdgui {tdgui.__version__}")
    elif command == "train":
        add(
            "source",
            nargs="?",
            metavar="PRESET | FILE",
            help="a preset, a .toml of settings, a map, an MDP's .csv, a .py task or algorithm, or a .tdrun to resume",
        )
        add("--out", nargs="+", action="extend", default=[], metavar="FILE", help=f"where to write: {FORMATS}")
    elif command == "solve":
        add("source", nargs="?", metavar="PRESET | FILE", help="a preset, a .toml of settings, or a task's file")
        add(
            "--method",
            metavar="value-iteration|policy-iteration|policy-evaluation",
            help="the way to the answer; --policy is the one to evaluate, or to start from",
        )
        add("--in-place", action="store_true", help="let a backup use the values of its own sweep")
        add("--tolerance", type=float, metavar="THETA", help="stop once no value changes by this much in a sweep")
        add("--out", metavar="FILE.csv", help="where to write Q*, or a policy's V")
        add("--history", metavar="FILE.csv", help="where to write V after each sweep, or each policy")
    elif command == "worksheet":
        add("source", nargs="?", metavar="PRESET | FILE", help="a saved .tdrun, or anything that tdgui train takes")
        add("--out", required=True, metavar="FILE.html", help="the worksheet; its answers go in FILE-answers.html")
        add("--questions", type=int, default=8, metavar="N", help="default: 8")
        add("--from-step", type=int, metavar="N", help="take updates in a row from here; default: from all of the run")
    elif command == "plot":
        add("source", metavar="RUN | FOLDER", help="a .tdrun file, or a study's folder")
        add("--out", required=True, nargs="+", metavar="FILE", help="where to write: .pdf, .svg, .png or .csv")
        add("--figure", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help=FIGURE_HELP)
    elif command == "export":
        add("source", metavar="RUN", help="a .tdrun file")
        add("out", nargs="+", metavar="OUT", help=FORMATS)
    elif command == "check":
        add(
            "file",
            metavar="CODE | TABLE | LOG | FOLDER",
            help="an algorithm (mine.py or mine.py:name), a Q-table (.csv, .txt, .npy, .json, .pkl), a CSV log, or a "
            "class's folder of them. A folder's Python files run only with --algorithm, and that is no sandbox.",
        )
        add("--out", metavar="FILE.csv", help="for a folder: where to write a row for each submission")
        add("--time-limit", type=float, metavar="SECONDS", help="for each function in a folder; default: 20")
        add("--preset", dest="source", metavar="PRESET | FILE", help="settings to start from")
    elif command == "study":
        add("source", nargs="?", metavar="LESSON | FILE", help="a lesson, a study's .toml, or a preset")
        add("--out", required=True, metavar="FOLDER", help="for figures and tables; a stopped study resumes from it")
        add("--seeds", type=int, metavar="N", help="runs of each configuration")
        add("--vary", action="append", metavar="SETTING=A,B,...", help="a setting and its values; may be repeated")
        add("--state", metavar="STATE", help="adds curves of this state's value: its number, name or parts, or start")
        add("--action", metavar="ACTION", help="adds a curve of this action's share of the choices in that state")
        add("--figure", nargs="+", action="append", metavar="KEY=VALUE", help=f"{FIGURE_HELP}; may be repeated")
        add(
            "--evaluate",
            action=argparse.BooleanOptionalAction,
            help="test the greedy policy; default: where that is exact",
        )
        add(
            "--trust",
            nargs="+",
            action="extend",
            default=[],
            metavar="FILE.py",
            help="algorithms and functions that the study's file may run",
        )
        add("--workers", type=int, metavar="N", help="default: every core")
        add("--scheduler", metavar="ADDRESS", help="send the work to a Dask cluster")
    elif command == "book":
        add("results", nargs="*", metavar="RESULT", help="7.2, example-6.2 or a chapter, 9; default: all of them")
        add("--out", required=True, metavar="FOLDER", help="for index.html and the figures; it resumes from there")
        add("--seeds", type=int, metavar="N", help="at most this many runs of each setting, for a quick draft")
        add("--workers", type=int, metavar="N", help="default: every core")
        add("--keep-studies", action="store_true", help="keep each study's runs, to open in the window")
    else:
        add("kind", nargs="?", choices=["presets", "tasks", "algorithms", "lessons", "book"])
    if command in ("train", "solve", "check"):
        add("--json", action="store_true", help="print only JSON")


def _add_settings(parser: Parser, only_code: bool) -> list[str]:
    """Adds a flag for each setting, or only for those that can name a user's code. Returns their keys."""
    from tdgui.settings.functions import FUNCTION_SETTINGS
    from tdgui.settings.model import Settings, choices

    group = parser.add_argument_group("settings")
    keys = []
    for name, field in Settings.model_fields.items():
        key = field.alias or name
        if only_code and key not in ("env", *FUNCTION_SETTINGS):
            continue
        text = str(field.description).replace("`", "")
        words = [choice for choice in choices(name) if isinstance(choice, str)]
        shape: dict[str, Any] = {"metavar": "|".join(words) or "VALUE"}
        if key == "algorithm":
            shape = {"metavar": "NAME|FILE.py"}
            text = "One of those that tdgui list algorithms names, or your own: file.py or file.py:name."
        elif field.annotation is bool:
            shape = {"nargs": "?", "const": "true", "metavar": "true|false"}
        elif key in ("buckets", "ranges", "env_options", "algorithm_options"):
            shape["nargs"] = "+"
        if field.default not in (None, {}):
            text += f" Default: {field.default}."
        group.add_argument(f"--{key.replace('_', '-')}", dest=key, help=text, **shape)
        keys.append(key)
    return keys


def _with_negatives_marked(arguments: list[str]) -> list[str]:
    """Puts a space in front of a value such as -1e3 or -1,1, which argparse would take for a flag."""
    return [f" {word}" if re.match(r"-[0-9.]", word) else word for word in arguments]


def _with_orders_attached(arguments: list[str]) -> list[str]:
    """Joins a basis and its order into one word, so that `--features fourier 5` needs no quotes."""
    joined: list[str] = []
    for word in arguments:
        if word.isdecimal() and joined[-2:-1] == ["--features"] and joined[-1].isalpha():
            joined[-1] += f" {word}"
        else:
            joined.append(word)
    return joined


def _value(key: str, given: str | list[str]) -> Any:
    from tdgui.settings.text_files import TABLES
    from tdgui.settings.typed_text import parse_value

    text = given if isinstance(given, str) else ",".join(given)
    is_file = key in TABLES and os.path.isfile(text)  # noqa: PTH113  (Path would raise on a long typed table)
    value = text if key in ("env", "algorithm") or is_file else parse_value(text)
    if key == "ranges" and isinstance(value, list) and not any(isinstance(x, list) for x in value):
        return [value[i : i + 2] for i in range(0, len(value), 2)]
    return value
