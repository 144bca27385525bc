"""What a layout relink costs through `thinprof cc`, beside the cold build before it."""
import json

from builds import Bench
from caching import Checkout
from process import Argument, find_thinprof, get_child_cpu_seconds, recreate_directory
from table import Figures


def measure_relink(bench: Bench) -> Figures:
    checkout = Checkout(bench, "layout", recreate_directory(bench.home / "caching-layout-shared"))
    profile, cache = bench.get_profile("recorded"), checkout.shared / "thinprof"
    cold = checkout.build(profile)
    checkout.run(
        find_thinprof(), "record", "-olayout.prof", "--", "./program", *bench.workload.train
    )
    checkout.run(find_thinprof(), "cache", "zero", "--cache", cache)
    options: list[Argument] = ["--profile", profile, "--cache", cache, "--layout", "layout.prof"]
    start = get_child_cpu_seconds()
    checkout.link([find_thinprof(), "cc", *options, "--"], [])
    relink_seconds = get_child_cpu_seconds() - start
    bench.check_output(checkout.directory / "program")
    statistics = json.loads(
        checkout.run(find_thinprof(), "cache", "stats", "--json", "--cache", cache)
    )
    return {
        "cold_s": cold["cpu_s"],
        "relink_s": relink_seconds,
        "relink_percent": 100 * relink_seconds / cold["cpu_s"],
        "modules": cold["backends"],
        "backends": statistics["kinds"]["backend"]["misses"],
    }
