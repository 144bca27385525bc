"""Reads the profile metadata out of LLVM's textual IR."""

import hashlib
import re
from dataclasses import dataclass, field

PROMOTED = 2**64 - 1
NAME = r'@("[^"]*"|[-\w.$]+)'
CALL = re.compile(r"\b(?:call|invoke) [^@]*?(?:" + NAME + r'|%[-\w.$]+|%"[^"]*")\(')
BRANCH = re.compile(r"\s+(?:br i1|switch|indirectbr) ")


def compute_guid(name: str) -> int:
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")


def parse_field(node: str, name: str) -> int:
    matched = re.search(rf"\b{name}: (\d+)", node)
    return int(matched[1]) if matched else 0


@dataclass
class Site:
    """A call or a branch."""

    block: str
    stack: tuple[str, ...]  # FUNCTION:OFFSET:COLUMN:DISCRIMINATOR, innermost first; may be empty
    weights: list[int] = field(default_factory=list)
    hinted: bool = False
    callee: str = ""  # "*" if indirect, and empty for a branch
    total: int | None = None  # of the value profile
    values: list[tuple[int, int]] = field(default_factory=list)
    nomerge: bool = False


@dataclass
class Function:
    name: str
    imported: bool
    entry: int | None = None
    imports: list[int] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)


class Module:
    def __init__(self, text: str) -> None:
        self.nodes: dict[str, str] = dict(re.findall(r"^(!\d+) = (.*)", text, re.M))
        self.attributes = dict(re.findall(r"^attributes (#\d+) = (.*)", text, re.M))
        self.functions = [
            self.read_function(header, body)
            for header, body in re.findall(r"^define ([^\n]*)\{\n(.*?)^\}", text, re.M | re.S)
        ]

    def get_node(self, text: str, label: str) -> str:
        """The node whose number follows `label` in `text`, or an empty string."""
        matched = re.search(rf"{label} (!\d+)", text)
        return self.nodes[matched[1]] if matched else ""

    def get_inline_stack(self, location: str) -> tuple[str, ...]:
        if not location:
            return ()
        scope = self.get_node(location, "scope:")
        discriminator = parse_field(scope, "discriminator")
        while "DISubprogram" not in scope:
            scope = self.get_node(scope, "scope:")
        name = (re.findall(r'(?:linkageName|name): "([^"]*)"', scope) or [""])[-1]
        offset = parse_field(location, "line") - parse_field(scope, "line")
        innermost = f"{name}:{offset}:{parse_field(location, 'column')}:{discriminator}"
        return (innermost, *self.get_inline_stack(self.get_node(location, "inlinedAt:")))

    def get_profile_numbers(self, text: str) -> list[int]:
        matched = re.findall(r"i(32|64) (-?\d+)", self.get_node(text, "!prof"))
        return [int(value) % 2 ** int(bits) for bits, value in matched]

    def read_site(self, block: str, text: str, callee: str) -> Site:
        site = Site(block, self.get_inline_stack(self.get_node(text, "!dbg")), callee=callee)
        kind, numbers = self.get_node(text, "!prof"), self.get_profile_numbers(text)
        if '"VP"' in kind:
            site.total, site.values = numbers[1], list(zip(numbers[2::2], numbers[3::2]))
        else:
            site.weights, site.hinted = numbers, '"expected"' in kind
        site.nomerge = any("nomerge" in self.attributes[a] for a in re.findall(r"\) (#\d+)", text))
        return site

    def read_function(self, header: str, body: str) -> Function:
        function = Function(
            re.findall(NAME, header)[0].strip('"'), "available_externally" in header
        )
        if numbers := self.get_profile_numbers(header):
            function.entry = None if numbers[0] == 2**64 - 1 else numbers[0]
            function.imports = numbers[1:]
        block = ""
        for text in re.sub(r"\n {2,}(?=to label|i\d+ -?\w+, label|\])", " ", body).splitlines():
            if label := re.match(r'("[^"]*"|[-\w.$]+):', text):
                block = label[1].strip('"')
            elif BRANCH.match(text):
                function.sites.append(self.read_site(block, text, ""))
            elif (call := CALL.search(text)) and not (call[1] or "").startswith("llvm."):
                function.sites.append(self.read_site(block, text, (call[1] or "*").strip('"')))
        return function
