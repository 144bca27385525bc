"""The command-line options that several of the benchmark's subcommands share."""
import argparse
from collections.abc import Collection

from annotators import ANNOTATORS, SAMPLERS
from toolchain import KEYS, PIPELINES
from workloads import WORKLOADS


class Subcommand:
    """A subcommand's parser."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self.parser = parser

    def add_choice(self, name: str, choices: Collection[str], default: str | None = None) -> None:
        description = f"default: {default}" if default else None
        self.parser.add_argument(name, choices=choices, default=default, help=description)

    def add_choice_list(self, name: str, choices: Collection[str], default: str = "") -> None:
        def split_list(text: str) -> list[str]:
            if unknown := [item for item in text.split(",") if item not in choices]:
                raise argparse.ArgumentTypeError(f"'{unknown[0]}' is none of {', '.join(choices)}")
            return text.split(",")

        description = f"any of {', '.join(choices)}; default: {default or 'all'}"
        default = default or ",".join(choices)
        self.parser.add_argument(name, type=split_list, default=default, help=description)

    def add_number(self, name: str, default: int, description: str) -> None:
        description += f"; default: {default}"
        self.parser.add_argument(name, type=int, default=default, metavar="N", help=description)

    def add_flag(self, name: str, description: str) -> None:
        self.parser.add_argument(name, action="store_true", help=description)

    def add_workload(self) -> None:
        self.add_choice("workload", WORKLOADS)
        self.add_choice("--keys", KEYS, "lines")

    def add_workloads(self, include_stale_only: bool = False) -> None:
        names = [n for n, w in WORKLOADS.items() if include_stale_only or w.role != "stale only"]
        self.add_choice_list("--workloads", WORKLOADS, ",".join(names))
        self.add_choice("--keys", KEYS, "lines")

    def add_pipeline(self) -> None:
        self.add_choice("--pipeline", PIPELINES, "thin")

    def add_annotators(self, default: str) -> None:
        self.add_choice_list("--annotators", ANNOTATORS, default)

    def add_samplers(self, default: str, allow_baseline: bool = False) -> None:
        choices = [*SAMPLERS, "thinprof-baseline"] if allow_baseline else SAMPLERS
        self.add_choice_list("--annotators", choices, default)

    def add_run_options(self, default_runs: int) -> None:
        self.add_flag("--rebuild", "rebuild the peers too, to compare build_s")
        self.add_flag("--reuse", "keep thinprof's last builds, as the peers' are kept")
        self.add_number("--runs", default_runs, "timed runs of each program, each in a new layout")

    def add_counts_flag(self) -> None:
        self.add_flag("--counts", "count executed instructions and taken branches, with callgrind")
