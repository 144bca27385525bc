"""Checks the direction of includes: a file may include only files of its own component and of
components in lower layers, and no files include each other in a cycle. A header and the source
file of the same name count as one file. docs/architecture.md describes the layers."""
import graphlib
import re
import sys
from pathlib import Path

# From the top layer to the bottom one. Components in one layer do not include each other.
LAYERS = [
    ["tests", "tools/bench", "tools/package", "tools/example"],
    ["tools/command/cli"],
    ["tools/command/backend", "tools/command/report", "tools/command/record", "tools/plugin/llvm"],
    ["tools/command/launcher", "tools/plugin/session"],
    ["tools/plugin/interface"],
    ["prelink", "postlink"],
    ["summary/annotate"],
    ["summary/match", "summary/store"],
    ["summary/run"],
    ["summary/infer", "summary/codec"],
    ["summary/model"],
    ["io/index", "io/cache"],
    ["io/profile"],
    ["io/base"],
]
DEPTHS = {component: depth for depth, layer in enumerate(LAYERS) for component in layer}
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


def find_component(path: Path) -> str:
    for component in DEPTHS:
        if path.is_relative_to(component):
            return component
    sys.exit(f"{path}: not in any component; add its directory to LAYERS in {__file__}")


def is_allowed(includer: str, included: str) -> bool:
    """The command and the plugin share only tools/plugin/interface."""
    programs = {component.rpartition("/")[0] for component in (includer, included)}
    if programs == {"tools/command", "tools/plugin"} and included != "tools/plugin/interface":
        return False
    return includer == included or DEPTHS[includer] < DEPTHS[included]


def main() -> int:
    errors = []
    graph: dict[Path, set[Path]] = {}
    roots = ("io", "summary", "prelink", "postlink", "tools", "tests")
    paths = (p for root in roots for p in Path(root).rglob("*") if p.suffix in (".c", ".h", ".cpp"))
    for path in sorted(paths):
        component = find_component(path)
        for header in map(Path, INCLUDE.findall(path.read_text(errors="replace"))):
            if not header.exists():  # LLVM's, or a test program's own
                continue
            if not is_allowed(component, find_component(header)):
                errors.append(f"{path}: {component} may not include {header}")
            if header.with_suffix("") != path.with_suffix(""):
                graph.setdefault(path.with_suffix(""), set()).add(header.with_suffix(""))
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        errors.append("include cycle: " + " <- ".join(map(str, error.args[1])))
    for message in errors:
        print(message, file=sys.stderr)
    return 1 if errors else 0


sys.exit(main())
