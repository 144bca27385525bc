"""Seeded source edits that keep a program's output.

Real statements cannot be removed without changing the output. So both editions gain statements,
branches and calls, at different locations: going from "unedited" to "edited" removes the first set
and adds the second. Some functions also have another name in "unedited". All choices depend only on
a line's position in its file, so a header is edited alike in every module.
"""
import bisect
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from drift import MARKER, Line, parse_lines

EDIT_ONE_IN = 12  # of the statements that can be recognised, in each edition
RENAME_ONE_IN = 10  # of the functions
CALLEES = 8

TOKEN = re.compile(r"""\"(?:\\.|[^"\\])*"|\d[\w.']*|'(?:\\.|[^'\\])+'|\w+|\S""")
# After ; { or }, each of these can only begin a statement of a block.
STATEMENTS = ("if", "for", "switch", "return")
NEVER_RENAMED = {
    *STATEMENTS,
    "while",
    "catch",
    "main",
    "operator",
    "noexcept",
    "decltype",
    "constexpr",
    "sizeof",
    "__attribute__",
}

DECLARATIONS = "extern volatile unsigned edit_clock, edit_on;" + "".join(
    f" void edit_call{n}(unsigned);" for n in range(CALLEES)
)
DEFINITIONS = "volatile unsigned edit_clock, edit_on = 1;\n" + "".join(
    f"{'__attribute__((noinline)) ' * (n % 2)}void edit_call{n}(unsigned n)\n"
    f"{{\n    edit_clock += n + {n};\n}}\n"
    for n in range(CALLEES)
)


def hash_seeds(*seeds: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(seeds).encode()).digest()[:8], "little")


def tokenize_line(line: Line) -> list[str]:
    return [] if line.text.lstrip().startswith("#") else TOKEN.findall(line.text)


def find_statement_starts(source: list[Line]) -> Iterator[tuple[int, str]]:
    """The index and first word of lines that begin a statement, outside constexpr functions."""
    constant, pending, last = [False], False, ""
    for index, line in enumerate(source):
        words = [] if line.system else tokenize_line(line)
        if words and words[0] in STATEMENTS and last in ("{", "}", ";") and not constant[-1]:
            yield index, words[0]
        for last in words:
            if last == "{":
                constant.append(pending or constant[-1])
            elif last == "}" and len(constant) > 1:
                constant.pop()
            pending = last == "constexpr" or (pending and last not in ("{", "}", ";"))


def choose_insertion(random_value: int, first_word: str) -> list[str]:
    """The lines to put before a statement."""
    value = random_value // 5 % 61 + 2
    step, call = f"edit_clock += {value};", f"edit_call{random_value // 305 % CALLEES}({value});"
    choices = [
        [step],
        [call],
        [f"if (edit_clock++ % {value} == 0)", call],
        [f"if (edit_clock++ % {value})", step, "else", call],
        [step, step] if first_word == "return" else ["if (edit_on)"],
    ]  # guards real code
    return choices[random_value % 5]


def insert_statements(source: list[Line], edition: str) -> list[str]:
    added: dict[int, list[str]] = {}
    added_line_counts: dict[str, dict[int, int]] = defaultdict(
        dict
    )  # lines added, by file and line
    for index, word in find_statement_starts(source):
        line = source[index]
        random_value = hash_seeds(edition, PurePath(line.path).name, line.number)
        if random_value % EDIT_ONE_IN == 0:
            added[index] = choose_insertion(random_value // EDIT_ONE_IN, word)
            added_line_counts[line.path][line.number] = len(added[index])
    inserted_lines = {
        path: sorted(number for number, n in counts.items() for _ in range(n))
        for path, counts in added_line_counts.items()
    }
    out = []
    for index, line in enumerate(source):
        if line.marker:
            number = line.number + bisect.bisect_left(
                inserted_lines.get(line.path, []), line.number
            )
            out.append(MARKER.sub(rf'# {number} "\2"\3', line.text))
        else:
            out += [*added.get(index, []), line.text]
    return out


def find_renamable_names(source: list[Line]) -> tuple[set[str], set[str]]:
    """The names of functions that a module defines, and the words that must stay as they are."""
    fixed = {word for line in source if line.system for word in tokenize_line(line)}
    words = [word for line in source if not line.system for word in tokenize_line(line)]
    defined, callers = set(), []
    for before, word, after in zip(words, words[1:], words[2:]):
        if word == "(":
            callers.append(before)
        elif word == ")" and callers and (name := callers.pop()) and after in ("{", "const"):
            defined.add(name)
        elif before in ("class", "struct") or word.startswith('"'):
            fixed.add(word.strip('"'))  # constructors, and the targets of aliases
    return {name for name in defined if name.isidentifier()}, fixed


def choose_old_names(sources: list[list[Line]]) -> dict[str, str]:
    defined, fixed = set(), set(NEVER_RENAMED)
    for source in sources:
        module_defined, module_fixed = find_renamable_names(source)
        defined |= module_defined
        fixed |= module_fixed
    chosen = (name for name in defined - fixed if hash_seeds(name) % RENAME_ONE_IN == 0)
    # Half of the old names resemble the new ones, and half have nothing in common with them.
    return {
        name: f"{name}_impl" if hash_seeds(name, 0) % 2 else f"f{hash_seeds(name, 1):x}"
        for name in chosen
    }


def edit_sources(texts: dict[str, str], edition: str) -> dict[str, str]:
    """Edits a program's preprocessed sources, given by file name, and adds one module."""
    sources = {name: list(parse_lines(text)) for name, text in texts.items()}
    renamed = choose_old_names(list(sources.values())) if edition == "unedited" else {}
    edited = {"edits.i": f'# 1 "edits.c"\n{DEFINITIONS}'}
    for name, source in sources.items():
        first, *rest = insert_statements(source, edition)
        if renamed:
            rest = [TOKEN.sub(lambda word: renamed.get(word[0], word[0]), text) for text in rest]
        header = f'extern "C" {{ {DECLARATIONS} }}' if name.endswith(".ii") else DECLARATIONS
        edited[name] = "\n".join([first, header, first, *rest])
    return edited
