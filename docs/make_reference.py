"""Write reference.md from the docstrings. It parses the source, so it needs none of the extras."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import gym3x
from gym3x import kit
from gym3x.games import arcade, arena, haxball

PAGE = Path(__file__).with_name("reference.md")
MODULES = (gym3x, kit, gym3x.testing, haxball, arcade, arena)
SPACES = {
    gym3x.types: "Real Discrete Integer TensorType DictType TupleType discrete_scalar multimap",
    gym3x.types_np: "concat stack split take dtype zeros sample",
}
ARCADE_PARTS = (
    "game", "rules/world", "rules/fields", "rules/chance", "rules/bodies", "rules/motion",
    "rules/grid", "rules/mazes", "rules/caves", "art/sprite", "art/pen", "planner", "baselines",
)  # fmt: skip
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


def prose(node: Definition | ast.Module) -> str:
    """A docstring as Markdown: its arguments as a list, and its examples left out."""
    text = re.sub(r"\n\n>>>.*", "", ast.get_docstring(node) or "", flags=re.DOTALL)
    return re.sub(r"^    ([\w, ]+): ", r"- `\1`: ", text.replace("Args:\n", ""), flags=re.MULTILINE)


def member_name(method: ast.FunctionDef) -> str:
    is_property = any("property" in ast.unparse(d) for d in method.decorator_list)
    return method.name if is_property else signature(method.name, method)


def members(node: ast.ClassDef) -> Iterator[str]:
    for member, following in zip(node.body, [*node.body[1:], None]):
        if isinstance(member, ast.FunctionDef) and member.name[0] != "_" and prose(member):
            yield f"- `.{member_name(member)}`: {' '.join(prose(member).split())}"
        elif isinstance(member, ast.AnnAssign) and isinstance(following, ast.Expr):
            yield f"- `.{ast.unparse(member.target)}`: {ast.literal_eval(following.value)}"


def entry(node: Definition) -> list[str]:
    body = node.body if isinstance(node, ast.ClassDef) else []
    start = next((m for m in body if getattr(m, "name", "") == "__init__"), None if body else node)
    call = f"`{signature(node.name, start)}`" if start else ""
    return [f"### {node.name}", call, prose(node), "\n".join(members(node)) if body else ""]


def module_entry(name: str, path: Path) -> list[str]:
    """For a module that is used whole: its constants, a line a function, and then its classes."""
    tree = ast.parse(source := path.read_text("utf-8"))
    targets = [node.targets[0] for node in tree.body if isinstance(node, ast.Assign)]
    targets += [node.target for node in tree.body if isinstance(node, ast.AnnAssign)]
    names = [part.id for target in targets for part in ast.walk(target) if hasattr(part, "id")]
    constants = ", ".join(f"`{name}`" for name in names if name.isupper() and name[0] != "_")
    public = [node for node in tree.body if isinstance(node, Definition) and node.name[0] != "_"]
    lines = [
        f"- `{signature(node.name, node)}`: {' '.join(prose(node).split())}".rstrip(": ")
        for node in public
        if isinstance(node, ast.FunctionDef)
    ]
    blocks = [
        f"### {name}",
        prose(tree),
        constants and f"Constants: {constants}.",
        "\n".join(lines),
    ]
    for node in public:
        if isinstance(node, ast.ClassDef):
            blocks += [f"#### {node.name}", prose(node), "\n".join(every_member(node, source))]
    return blocks


def every_member(node: ast.ClassDef, source: str) -> Iterator[str]:
    """Those with no docstring too, and fields with their defaults and comments."""
    for member, following in zip(node.body, [*node.body[1:], None]):
        if isinstance(member, ast.FunctionDef) and member.name[0] != "_":
            yield f"- `.{member_name(member)}`: {' '.join(prose(member).split())}".rstrip(": ")
        elif isinstance(member, ast.AnnAssign):
            default = f" = {ast.unparse(member.value)}" if member.value else ""
            comment = source.splitlines()[member.lineno - 1].partition("  # ")[2]
            text = ast.literal_eval(following.value) if isinstance(following, ast.Expr) else comment
            yield f"- `{ast.unparse(member.target)}{default}`: {text}".rstrip(": ")


def reference() -> str:
    blocks = ["# Reference", "Made from the docstrings by `python docs/make_reference.py`."]
    shown: set[str] = set()
    for module in MODULES:
        known = definitions(Path(module.__file__).parent)
        blocks.append(f"## {module.__name__}")
        for name in sorted({*module.__all__} & known.keys() - shown):
            blocks += entry(known[name])
            shown.add(name)
    for module, names in SPACES.items():
        tree = ast.parse(Path(module.__file__).read_text("utf-8"))
        blocks.append(f"## {module.__name__}")
        for node in tree.body:
            blocks += entry(node) if getattr(node, "name", None) in names.split() else []
    blocks.append("## Choosing and scoring levels")
    known = definitions(Path(gym3x.__file__).parent)
    for name in ("LevelChoice", "Benchmark", "Evaluation", "Scores", "Estimate"):
        blocks += entry(known[name])
    blocks.append("## Writing an arcade game")
    for part in ARCADE_PARTS:
        path = Path(arcade.__file__).parent / f"{part}.py"
        blocks += module_entry(f"{arcade.__name__}.{part.replace('/', '.')}", path)
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
