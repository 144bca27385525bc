"""usage: library_program.py SEED

Writes the sources of a random executable and shared library to the working directory. Functions of
every linkage and visibility are called through pointers from every module, and the executable
interposes some of the library's. The program prints each result, and whether a second library sees
the same address for each function as the first.
"""

import random
import sys
from dataclasses import dataclass
from pathlib import Path

PROGRAM_MODULES = ["program_0", "program_1"]
LIBRARY_MODULES = ["library_0", "library_1"]
MODULES = PROGRAM_MODULES + LIBRARY_MODULES
NATIVE_MODULE = "native"  # in the library, but compiled without LTO
SPECIFIERS = {
    "default": "",
    "static": "static ",
    "hidden": "HIDDEN ",
    "protected": "PROTECTED ",
    "weak": "WEAK ",
    "ifunc": "static ",
}
PREAMBLE = """\
#define HIDDEN __attribute__((visibility("hidden")))
#define PROTECTED __attribute__((visibility("protected")))
#define WEAK __attribute__((weak))
#define NOINLINE __attribute__((noinline))
typedef int (*callback)(int);
"""
TARGET_COUNT = 10
CALLERS_PER_MODULE = 4


@dataclass
class Target:
    name: str
    module: str
    kind: str  # a key of SPECIFIERS
    is_noinline: bool
    is_interposed: bool

    def is_exported(self) -> bool:
        return self.module not in PROGRAM_MODULES and self.kind not in ("static", "hidden")

    def is_visible_in(self, module: str) -> bool:
        in_same_binary = (module in PROGRAM_MODULES) == (self.module in PROGRAM_MODULES)
        return self.is_exported() or (in_same_binary and self.kind != "static")


def choose_target(rng: random.Random, index: int) -> Target:
    kind = rng.choice([*SPECIFIERS, "default", "default"])
    module = rng.choice([*MODULES, *LIBRARY_MODULES, NATIVE_MODULE])
    if kind == "ifunc":  # LLVM 22's thin link can crash on one, with or without thinprof
        module = NATIVE_MODULE
    target = Target(f"target_{index}", module, kind, rng.random() < 0.3, False)
    target.is_interposed = target.is_exported() and rng.random() < 0.5
    return target


def format_function(specifiers: str, name: str, addend: int) -> str:
    return f"{specifiers}int {name}(int x) {{\n    return x * 3 + {addend};\n}}\n"


def format_definition(target: Target, addend: int) -> str:
    specifiers = SPECIFIERS[target.kind] + "NOINLINE " * target.is_noinline
    name = target.name
    if target.kind == "ifunc":
        text = format_function(specifiers, f"{name}_body", addend)
        text += f"static callback resolve_{name}(void) {{ return {name}_body; }}\n"
        text += f'int {name}(int) __attribute__((ifunc("resolve_{name}")));\n'
    else:
        text = format_function(specifiers, name, addend)
    return text + f"callback get_{name}(void) {{\n    return {name};\n}}\n"


def format_callers(module: str, targets: list[Target]) -> str:
    """The direct calls never run. They make the module declare the targets."""
    names = [t.name for t in targets if t.module != module and t.is_visible_in(module)]
    if module in LIBRARY_MODULES:
        names.append(f"target_{TARGET_COUNT}")  # defined nowhere, and bound lazily
    text = "".join(f"int {name}(int);\n" for name in names)
    calls = "".join(f" + {name}(x)" for name in names)
    text += f"int unused_{module}(int x) {{\n    return 0{calls};\n}}\n"
    for index in range(CALLERS_PER_MODULE):
        text += f"NOINLINE int call_{module}_{index}(callback pointer, int x) {{\n"
        text += "    return (*pointer)(x) + 1;\n}\n"
    return text


def format_main(targets: list[Target]) -> str:
    callers = [f"call_{m}_{index}" for m in MODULES for index in range(CALLERS_PER_MODULE)]
    text = "#include <dlfcn.h>\n#include <stdio.h>\n"
    text += "".join(f"int {caller}(callback, int);\n" for caller in callers)
    text += "".join(f"callback get_{t.name}(void), observe_{t.name}(void);\n" for t in targets)
    text += "static void print_results(const char *name, callback f) {\n"
    text += "".join(f'    printf("%s {c} %d\\n", name, {c}(f, 5));\n' for c in callers)
    text += "}\nint main(int argc, char **argv) {\n"
    text += '    void *library = dlopen("libtargets.so", RTLD_LAZY);\n'
    text += "".join(f"    int unused_{m}(int);\n" for m in PROGRAM_MODULES)
    text += "".join(f"    if (argc > 9) unused_{m}(argc);\n" for m in PROGRAM_MODULES)
    for target in targets:
        name = target.name
        text += f'    print_results("{name}", get_{name}());\n'
        if target.is_exported():
            text += f'    print_results("library {name}", (callback)dlsym(library, "{name}"));\n'
            text += f'    printf("{name} equal %d\\n", get_{name}() == observe_{name}());\n'
    return text + "}\n"


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    targets = [choose_target(rng, index) for index in range(TARGET_COUNT)]
    sources = {module: format_callers(module, targets) for module in MODULES}
    sources["program_main"] = format_main(targets)
    sources["observer"] = sources[NATIVE_MODULE] = ""
    for index, target in enumerate(targets):
        name = target.name
        sources[target.module] += format_definition(target, index)
        if target.is_interposed:
            sources["program_main"] += format_function("", name, 1000 + index)
        if target.is_exported():
            sources["observer"] += f"int {name}(int);\n"
            sources["observer"] += f"callback observe_{name}(void) {{ return {name}; }}\n"
    for module, text in sources.items():
        Path(f"{module}.c").write_text(PREAMBLE + text)


if __name__ == "__main__":
    main()
