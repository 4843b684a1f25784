"""Write reference.md from the docstrings. It parses the source, so it needs none of the extras."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import gym3x
from gym3x.games import arcade, arena, haxball

PAGE = Path(__file__).with_name("reference.md")
MODULES = (gym3x, gym3x.testing, haxball, arcade, arena)
Definition = ast.ClassDef | ast.FunctionDef


def definitions(folder: Path) -> dict[str, Definition]:
    trees = (ast.parse(path.read_text("utf-8")) for path in sorted(folder.rglob("*.py")))
    return {node.name: node for tree in trees for node in tree.body if isinstance(node, Definition)}


def signature(name: str, function: ast.FunctionDef) -> str:
    arguments = function.args
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    text = ast.unparse(arguments).replace("lambda :", "lambda:")  # as Python 3.10 writes it
    return f"{name}({re.sub(r'^(self|cls)(, (/, )?)?', '', text)})"


def prose(node: Definition) -> str:
    """A docstring as Markdown: its arguments as a list, and its examples left out."""
    text = re.sub(r"\n\n>>>.*", "", ast.get_docstring(node) or "", flags=re.DOTALL)
    return re.sub(r"^    ([\w, ]+): ", r"- `\1`: ", text.replace("Args:\n", ""), flags=re.MULTILINE)


def members(node: ast.ClassDef) -> Iterator[str]:
    for member, following in zip(node.body, [*node.body[1:], None]):
        if isinstance(member, ast.FunctionDef) and member.name[0] != "_" and prose(member):
            is_property = any("property" in ast.unparse(d) for d in member.decorator_list)
            name = member.name if is_property else signature(member.name, member)
            yield f"- `.{name}`: {' '.join(prose(member).split())}"
        elif isinstance(member, ast.AnnAssign) and isinstance(following, ast.Expr):
            yield f"- `.{ast.unparse(member.target)}`: {ast.literal_eval(following.value)}"


def entry(node: Definition) -> list[str]:
    body = node.body if isinstance(node, ast.ClassDef) else []
    start = next((m for m in body if getattr(m, "name", "") == "__init__"), None if body else node)
    call = f"`{signature(node.name, start)}`" if start else ""
    return [f"### {node.name}", call, prose(node), "\n".join(members(node)) if body else ""]


def reference() -> str:
    blocks = ["# Reference", "Made from the docstrings by `python docs/make_reference.py`."]
    shown: set[str] = set()
    for module in MODULES:
        known = definitions(Path(module.__file__).parent)
        blocks.append(f"## {module.__name__}")
        for name in sorted(
            {*module.__all__, *vars(module).get("_LAZY", ())} & known.keys() - shown
        ):
            blocks += entry(known[name])
            shown.add(name)
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
