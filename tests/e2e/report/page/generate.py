"""Writes app.cpp and a stale profile of it, which has every status, long names and over 500
functions. flipped.txt is that profile with the branches of dispatch() reversed."""

from pathlib import Path

BRANCH_COUNT = 40
LEAF_COUNT = 520
LONG_NAME = "append_" + "very_long_name_" * 14
MARKUP_NAME = "</script><img/src=x/onerror=document.title=1>"

SOURCE = [
    'extern "C" {',
    "void left(), right(), middle(), last();",
    "volatile int sink;",
    "void (*volatile hook)();",
    "void dispatch(volatile int *flags) {",
    *(f"\tif (flags[{i}]) // <b>{i}</b>\n\t\tleft();" for i in range(BRANCH_COUNT)),
    "\thook();",
    "\thook();",
    "}",
    "void moved(int x) {\n\n\n if (x)\n  left();\n else\n  right();\n middle();\n last();\n}",
    "void rewritten() {\n sink = 1;\n}",
    "void padded() {\n sink = 2;\n}",
    "__attribute__((nodebug)) void opaque() { sink = 3; }",
    "void skipped() { sink = 4; }",
    "void orphaned() { sink = 5; }",
    f"void {LONG_NAME}() {{ sink = 6; }}",
    f'void markup() __asm__("{MARKUP_NAME}");\nvoid markup() {{ sink = 7; }}',
    "}",
    "void spin(volatile int *p) {\n do\n  left();\n while (*p);\n}",
    'static void store(int) __asm__("store");',
    "static void store(int x) { sink = x; }\nvoid (*store_pointer)(int) = store;",
    *(
        f"namespace {name} {{ void scan(int x) {{\n if (x)\n  left();\n else\n  right();\n"
        " middle();\n last();\n} }"
        for name in "ab"
    ),
    *(f"void leaf{i:03}() {{ sink = {i}; }}\n" for i in range(LEAF_COUNT)),
]


def format_record(name: str, head_count: int, *lines: str) -> str:
    total = sum(int(line.split()[1]) for line in lines)
    return f"{name}:{total}:{head_count}\n" + "".join(f" {line}\n" for line in lines)


def format_dispatch(is_flipped: bool) -> str:
    lines = []
    for i in range(BRANCH_COUNT):
        taken_count = 1000 if is_flipped else 0 if i == BRANCH_COUNT - 1 else 9000
        lines += [f"{2 * i + 1}: 10000", f"{2 * i + 2}: {taken_count}"]
    for line in 2 * BRANCH_COUNT + 1, 2 * BRANCH_COUNT + 2:
        lines.append(f"{line}: 10000 padded:7000 orphaned:3000")
    return format_record("dispatch", 10000, *lines)


def format_profile(is_flipped: bool) -> str:
    calls = ["1: 1000", "2: 900 left:900", "4: 100 right:100"]
    calls += ["5: 1000 middle:1000", "6: 1000 last:1000"]
    records = [
        format_dispatch(is_flipped),
        format_record("_Z4spinPVi", 10, "2: 200 left:200", "3: 200"),
        format_record("moved", 1000, *calls),
        format_record("_ZN3old4scanEi", 1000, *calls),
        format_record("rewritten", 500, *(f"{i}: 500 gone{i}:500" for i in range(2, 9))),
        format_record("padded", 14000, "1: 14000", "2: 14000", "9: 300"),
        format_record("orphaned", 6000, "0: 6000"),
        format_record("_ZL5storei.__uniq.1", 5, "7: 20 gone:20", "9: 30 missing:30"),
        format_record("memcpy", 2100, "1: 2100"),  # 0.246% of the samples
        *(format_record(name, 700, "0: 700") for name in ("opaque", "skipped", MARKUP_NAME)),
        format_record(LONG_NAME, 2000, "0: 2000"),
        *(format_record(f"_Z7leaf{i:03}v", 40, "0: 40") for i in range(LEAF_COUNT)),
        "deleted:9000:1\n 1: orphaned:9000\n  0: 9000\n",
    ]
    return "".join(records)


if __name__ == "__main__":
    Path("src").mkdir()
    Path("src/app.cpp").write_text("\n".join(SOURCE) + "\n")
    Path("profile.txt").write_text(format_profile(False))
    Path("flipped.txt").write_text(format_profile(True))
