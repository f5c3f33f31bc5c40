"""Writes the listing of docs/python.md from the packages' exports: `make reference`."""

import dataclasses
import inspect
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python.md"
MARK = "<!-- `make reference` writes what follows from the docstrings. -->\n"
JOBS = ("faults", "shocks", "vision", "diagnose", "presence")
OTHERS = ("formats", "report", "dsp", "live", "phone", "rig")
PACKAGES = ("unshaken", *(f"unshaken.{name}" for name in (*JOBS, *OTHERS)))
LONGEST_DEFAULT = 12
VAGUE = {"None", "NDArray", "Union", "Any", "Optional", "Iterator"}


def page():
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + listing()


def listing():
    seen, lines = set(), []
    for package in map(import_module, PACKAGES):
        lines += ["", f"## {package.__name__}", "", "| name | is |", "|---|---|"]
        members = {name: getattr(package, name) for name in package.__all__}
        for name, member in sorted(members.items(), key=lambda m: (m[0][0].isupper(), m[0])):
            if (inspect.isclass(member) or inspect.isroutine(member)) and member not in seen:
                seen.add(member)
                row = describe_class if inspect.isclass(member) else describe_function
                lines.append("| {} | {} |".format(*row(name, member)))
    return "\n".join(lines) + "\n"


def describe_function(name, function):
    result = inspect.signature(function).return_annotation
    named = result if isinstance(result, str) else getattr(result, "__name__", "")
    gives = f" Gives `{named}`." if re.fullmatch(r"[A-Z]\w+", named) and named not in VAGUE else ""
    return f"`{name}{parameters(function)}`", summary(function) + gives


def describe_class(name, kind):
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    members = [
        own if isinstance(member, property | cached_property) else f"{own}()"
        for own, member in vars(kind).items()
        if isinstance(member, property | cached_property | classmethod)
        or inspect.isfunction(member)
    ]
    public = [f"`{m}`" for m in (*fields, *members) if not m.startswith("_")]
    built = "" if fields or "__init__" not in vars(kind) else parameters(kind)
    return f"`{name}{built}`", summary(kind) + f" Has {', '.join(public)}." * bool(public)


def parameters(function):
    shown = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(s[0] == "*" for s in shown):
            shown.append("*")
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        default = repr(parameter.default).replace("'", '"')
        default = default if len(default) <= LONGEST_DEFAULT else "..."
        has_default = parameter.default is not parameter.empty
        shown.append(stars + parameter.name + f"={default}" * has_default)
    return f"({', '.join(shown)})"


def summary(member):
    signature = f"{member.__name__}("  # which a dataclass gets in place of a missing docstring
    written = inspect.getdoc(member) or signature
    assert not written.startswith(signature), f"{member} has no docstring"
    return " ".join(written.split("\n\n")[0].split()).replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
