"""The command line's grammar."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from tfsift import TfsiftError, __version__

COMMANDS = ("review", "watch", "check", "patch", "audit", "roots", "undo", "demo", "schema", "completion")
_FILE = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}
_FOLDER = {"bash": "_shtab_compgen_dirs", "zsh": "_files -/", "tcsh": "d"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would exit with 2, which `check` uses for a plan with changes.
        raise TfsiftError(f"{message[0].upper()}{message[1:]}.", f"See `{self.prog} --help`.")


def _completing(action: Any, kind: dict[str, str]) -> None:
    action.complete = kind


def _remedy_flags(parser: argparse.ArgumentParser) -> None:
    """Each gathers `(remedy, operands)` in `marks`, or its remedy in `certain`."""
    from tfsift.session import REMEDIES

    class AddMark(argparse.Action):
        def __call__(self, _: object, options: argparse.Namespace, operands: Any, flag: str | None = None) -> None:
            options.marks = [*options.marks, (self.const, operands)]

    parser.set_defaults(marks=[], certain=[])
    for entry in REMEDIES.values():
        if entry.flag:
            names = tuple(name for name, _ in entry.operands)
            shape: dict[str, Any] = {"nargs": len(names), "metavar": names, "help": entry.about}
            parser.add_argument(entry.flag, action=AddMark, dest="marks", const=entry.remedy, **shape)
        if entry.all_flag:
            about = f"take every {entry.remedy} that needs no choice"
            parser.add_argument(entry.all_flag, action="append_const", dest="certain", const=entry.remedy, help=about)


def build_parser(with_remedies: bool = True) -> argparse.ArgumentParser:
    """The remedies' flags cost most of the library's import, which `--help` and `--version` can do without."""
    parser = _Parser(
        prog="tfsift",
        description="Tell noise from real change in a Terraform or OpenTofu plan, and write the HCL that ends it.",
        epilog="With no command, `review` is meant. Arguments after -- go to the plan that tfsift runs.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"tfsift {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, about: str, plan: bool = False, project: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=about, description=about[0].upper() + about[1:] + ".", allow_abbrev=False)
        if plan:
            about_plan = (
                "`show -json` output, a saved plan, a remote run's URL, or - for stdin; with none, tfsift plans"
            )
            _completing(sub.add_argument("plan", nargs="?", metavar="PLAN", help=about_plan), _FILE)
        if project:
            _completing(
                sub.add_argument("-C", dest="root", default=".", metavar="DIR", help="the root module (default: here)"),
                _FOLDER,
            )
            sub.add_argument("--binary", help="terraform or tofu (default: $TFSIFT_BINARY, or what the project uses)")
        return sub

    review = command("review", "review a plan in the app", plan=True)
    review.add_argument("--watch", action="store_true", help="read PLAN again whenever it is rewritten")
    watch = command("watch", "review in the app, planning again whenever the source changes")

    check = command("check", "report on a plan; exit 2 unless it holds only accepted changes", plan=True)
    formats = ("text", "json", "markdown", "atlantis")
    check.add_argument("--format", choices=formats, default="text", help="the report's format")
    check.add_argument("--brief", action="store_true", help="print only the groups, without their rows")
    check.add_argument("--allow-noise", action="store_true", help="also pass noise, unless it replaces a resource")
    check.add_argument("--fail-on", metavar="KIND[,KIND]", help="exit 2 only for changes of these kinds")
    _for_pipelines(check)

    patch = command("patch", "make the patch for some marks (default: those saved by the app)", plan=True)
    if with_remedies:
        _remedy_flags(patch)
    patch.add_argument("--suggested", action="store_true", help="take every suggestion, and extend the recorded rules")
    patch.add_argument("--vendor", action="store_true", help="copy a downloaded module in where an edit needs it")
    patch.add_argument("--prefix", help="with --ignore-globally: hide every key that starts with this")
    patch.add_argument("--reason", help="the comment to write beside the ignores that you name")
    about = "prove the patch with new plans; exit 3 if it fails and 4 if no proof can be had, with nothing written"
    patch.add_argument("--verify", action="store_true", help=about)
    about = "with --verify: leave out the marks that cannot be proved, and go on with the rest"
    patch.add_argument("--only-proved", action="store_true", help=about)
    about = "prove and write although other roots or workspaces that the patch reaches were not planned"
    patch.add_argument("--this-root-only", action="store_true", help=about)
    _destination(patch)

    for sub in (review, watch, check, patch):
        sub.add_argument("--base", metavar="REV|PLAN", help="say which changes a git revision or an older plan has too")
        sub.add_argument("--who", action="store_true", help="ask the audit log or the cluster who made each drift")

    about = "list ignores that do nothing or too much; exit 2 if there are any, and 1 if some source was not read"
    audit = command("audit", about, plan=True)
    audit.add_argument("--format", choices=("text", "json"), default="text", help="the report's format")
    audit.add_argument("--no-plan", action="store_true", help="read only the source, and run no plan")
    about = "fix files although other roots or workspaces that use them were not audited"
    audit.add_argument("--this-root-only", action="store_true", help=about)
    _destination(audit)

    roots = command("roots", "list the root modules and Terragrunt units that --all finds")
    roots.add_argument("--format", choices=("text", "json"), default="text", help="json is a list for a CI matrix")
    roots.add_argument("--base", metavar="REV", help="say which roots the changes since this revision reach")
    _reached(roots)
    roots.set_defaults(all=True, jobs=None, plans=None)
    for sub in (review, watch, check, patch, audit):
        _many_roots(sub, is_watch=sub is watch)

    command("undo", "take back the last write")
    command("demo", "try the app on a scratch copy of an example; needs no Terraform", project=False)
    command("schema", "print the JSON schema of .tfsift.toml, for an editor", project=False)
    completion = command("completion", "print a shell's completion script", project=False)
    completion.add_argument("shell", choices=("bash", "zsh", "tcsh"))
    return parser


def _for_pipelines(check: argparse.ArgumentParser) -> None:
    group = check.add_argument_group("in a pipeline")
    group.add_argument("--init", action="store_true", help="run `init` in each root first")
    group.add_argument("--comment", action="store_true", help="keep one comment on the pull or merge request")
    group.add_argument("--issue", action="store_true", help="keep one issue open while the check fails")
    about = "tells this check's comment or issue from others of the same root (default: its workspace)"
    group.add_argument("--label", metavar="NAME", help=about)
    about = "also write the Markdown, JSON and GitLab reports into DIR"
    _completing(group.add_argument("--reports", type=Path, metavar="DIR", help=about), _FOLDER)
    about = "in GitHub Actions: write the step's summary and outputs, and annotate the dangers"
    group.add_argument("--github-step", action="store_true", help=about)


def _positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return int(text)


def _reached(parser: argparse.ArgumentParser) -> None:
    about = "take only the roots that the changes since REV reach (default: the revision of --base)"
    parser.add_argument("--reached", nargs="?", const="", metavar="REV", help=about)


def _many_roots(parser: argparse.ArgumentParser, is_watch: bool) -> None:
    about = "take every root module and Terragrunt unit under -C; addresses are ROOT:ADDRESS"
    parser.add_argument("--all", action="store_true", help=about)
    parser.add_argument("--jobs", type=_positive, metavar="N", help="with --all: plan N roots at once (default: 4)")
    about = "with --all: read each root's plan from DIR/ROOT/"
    if is_watch:
        about += " whenever it is rewritten"
    _completing(parser.add_argument("--plans", type=Path, metavar="DIR", help=about), _FOLDER)
    _reached(parser)


def _check_many_roots(options: argparse.Namespace) -> None:
    given = vars(options)
    for name in ("jobs", "plans", "reached"):
        if given.get(name) is not None and not options.all:
            raise TfsiftError(f"--{name} belongs to --all, which was not given.", f"Add it, or leave --{name} out.")
    if given.get("all") and given.get("plan"):
        raise TfsiftError("--all was given together with one PLAN.", "Put each root's plan under --plans DIR.")
    if given.get("reached") == "" and not given.get("base"):
        raise TfsiftError("--reached needs a revision.", "Name one after it, or add --base.")


def _destination(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    _completing(either.add_argument("-o", dest="output", metavar="FILE", help="write the patch to FILE"), _FILE)
    either.add_argument("--write", action="store_true", help="edit the files")


def _command_first(words: list[str]) -> list[str]:
    """Lets -C and --binary stand before the command, as git's do, and makes `review` the default."""
    index = 0
    while index < len(words) and words[index].startswith(("-C", "--binary")):
        index += 2 if words[index] in ("-C", "--binary") else 1
    if words[index : index + 1] and words[index] in COMMANDS:
        return [words[index], *words[:index], *words[index + 1 :]]
    if words[index:] and words[index].isalpha() and not Path(words[index]).exists():
        from difflib import get_close_matches

        for meant in get_close_matches(words[index], COMMANDS, 1, 0.7):
            raise TfsiftError(f"{words[index]} is neither a command nor a file.", f"Did you mean `tfsift {meant}`?")
    return words if words[:1] in (["-h"], ["--help"], ["--version"]) else ["review", *words]


def parse(argv: Sequence[str]) -> argparse.Namespace:
    words = list(argv)
    cut = words.index("--") if "--" in words else len(words)
    options = build_parser("patch" in words).parse_args(_command_first(words[:cut]))
    options.plan_arguments = words[cut + 1 :]
    _check_many_roots(options)
    if options.plan_arguments and options.command in ("undo", "demo", "schema", "completion"):
        raise TfsiftError(f"`tfsift {options.command}` runs no plan.", "Leave out the arguments after --.")
    return options


def comment_options(argv: Sequence[str]) -> argparse.Namespace | None:
    """What a `check --comment` that `parse` refuses still says of its comment."""
    words = list(argv)
    cut = words.index("--") if "--" in words else len(words)
    if not {"check", "--comment"} <= set(words[:cut]):
        return None
    parser = _Parser(allow_abbrev=False, add_help=False)
    parser.add_argument("-C", dest="root", default=".")
    parser.add_argument("--all", action="store_true")
    _for_pipelines(parser)
    parser.set_defaults(plan=None, plans=None, plan_arguments=words[cut + 1 :])
    try:
        return parser.parse_known_args(words[:cut])[0]
    except TfsiftError:
        return None
