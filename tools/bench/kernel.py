"""Builds a small Linux kernel with a sample profile, counts objtool's warnings, and boots it.

Linux 6.12 predates CONFIG_AUTOFDO_CLANG. The source stays unmodified, and make's command line
passes the flags that the option would.
"""
import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import debian
import kernel_coverage
from process import HERE, HOME, JOBS, BenchError, find_thinprof, recreate_directory, run
from table import Figures

SOURCE_ARCHIVE = Path("/usr/src/linux-source-6.12.tar.xz")
BOOT_MESSAGE = "init: the child process has answered"
BOOT_TIMEOUT_S = 300

# Added to tinyconfig: -O2, objtool's validation, a serial console and a first process.
ENABLED_OPTIONS = """64BIT CC_OPTIMIZE_FOR_PERFORMANCE UNWINDER_ORC KERNEL_GZIP PRINTK TTY
    SERIAL_8250 SERIAL_8250_CONSOLE BLK_DEV_INITRD BINFMT_ELF PROCESSOR_SELECT""".split()
# The drivers for each vendor's performance counters would only lengthen the build.
DISABLED_OPTIONS = """CC_OPTIMIZE_FOR_SIZE UNWINDER_GUESS KERNEL_XZ VT INPUT SERIO UNIX98_PTYS
    LEGACY_PTYS RD_GZIP RD_BZIP2 RD_LZMA RD_XZ RD_LZO RD_LZ4 RD_ZSTD
    CPU_SUP_INTEL CPU_SUP_AMD CPU_SUP_HYGON CPU_SUP_ZHAOXIN""".split()


class BuildOptions(NamedTuple):
    enabled: list[str]
    disabled: list[str]


# objtool cannot follow a jump table into a split function. Both IBT and retpolines disable those
# tables. With IBT it checks the linked kernel, and until Linux 6.13 it then reports an overridden
# weak function at the start of a section as unreachable. Only LTO deletes such functions.
BUILD_OPTIONS = {
    "no-lto": BuildOptions(["CPU_MITIGATIONS", "MITIGATION_RETPOLINE"], ["X86_KERNEL_IBT"]),
    "thin": BuildOptions(["LTO_CLANG_THIN", "X86_KERNEL_IBT"], ["LTO_NONE"]),
}
BUILDS = tuple(BUILD_OPTIONS)

DISCRIMINATOR_OPTIONS = ["-enable-fs-discriminator=true", "-improved-fs-discriminator=true"]


@dataclass(frozen=True)
class Kernel:
    name: str  # one of BUILDS
    profile: Path

    @property
    def directory(self) -> Path:
        return HOME / "kernel" / self.name

    @property
    def uses_lto(self) -> bool:
        return self.name == "thin"

    def get_compile_flags(self) -> list[str]:
        flags = ["-gmlt", "-fdebug-info-for-profiling"]
        flags += [f"-fprofile-sample-use={self.profile}"]
        flags += [word for option in DISCRIMINATOR_OPTIONS for word in ("-mllvm", option)]
        return [*flags, "-ffunction-sections", "-fsplit-machine-functions"]

    def get_link_flags(self) -> list[str]:
        flags = [f"--lto-sample-profile={self.profile}", f"--thinlto-jobs={JOBS}"]
        flags += [f"--mllvm={option}" for option in DISCRIMINATOR_OPTIONS]
        return [*flags, "-plugin-opt=-split-machine-functions"]

    def get_make_variables(self) -> dict[str, str]:
        launcher = [find_thinprof(), "cc"]
        compiler = [*launcher, "--", "clang-22", "-fno-lto", "-fno-profile-sample-use"]
        linker = [*launcher, "--summaries", str(self.directory / "summaries"), "--", "ld.lld-22"]
        linker += self.get_link_flags()
        return {
            "O": str(self.directory),
            "LLVM": "-22",
            "HOSTCFLAGS": "-w",
            "CC": shlex.join(compiler),
            "LD": shlex.join(linker),
            "CFLAGS_KERNEL": f"$(if $(is-kernel-object),{shlex.join(self.get_compile_flags())})",
            # Makes the linker script collect .text.NAME, which it otherwise does only with LTO.
            "CPPFLAGS_vmlinux.lds": "-Ux86_64 -DCONFIG_LD_DEAD_CODE_DATA_ELIMINATION",
        }

    def run_make(self, *targets: str) -> str:
        """Returns all that the build prints, which is also appended to make.log."""
        variables = [f"{name}={value}" for name, value in self.get_make_variables().items()]
        command = ["make", "-C", str(get_source()), f"-j{JOBS}", *variables, *targets]
        log = self.directory / "make.log"
        try:
            run(["sh", "-c", '"$@" >>"$0" 2>&1', log, *command])
        except BenchError as error:
            raise BenchError(f"the build failed; see {log}") from error
        return log.read_text(errors="replace")


def get_source() -> Path:
    return debian.extract_archive(SOURCE_ARCHIVE)


def write_initramfs_list(directory: Path) -> Path:
    init, file_list = directory / "first-process", directory / "initramfs.list"
    flags = ["-O2", "-static", f'-DBOOT_MESSAGE="{BOOT_MESSAGE}"']
    run(["clang-22", *flags, HERE / "programs/kernel_init.c", "-o", init])
    file_list.write_text(
        f"dir /dev 755 0 0\nnod /dev/console 600 0 0 c 5 1\nfile /init {init} 755 0 0\n"
    )
    return file_list


def configure_kernel(kernel: Kernel) -> None:
    enabled = [*ENABLED_OPTIONS, *BUILD_OPTIONS[kernel.name].enabled]
    disabled = [*DISABLED_OPTIONS, *BUILD_OPTIONS[kernel.name].disabled]
    config = recreate_directory(kernel.directory) / ".config"
    kernel.run_make("tinyconfig")
    run(
        [
            get_source() / "scripts/config",
            *["--file", str(config)],
            *(word for name in enabled for word in ("--enable", name)),
            *(word for name in disabled for word in ("--disable", name)),
            *["--set-str", "INITRAMFS_SOURCE", str(write_initramfs_list(kernel.directory))],
        ]
    )
    kernel.run_make("olddefconfig")
    lines = config.read_text().splitlines()
    if missing := [name for name in [*enabled, "OBJTOOL"] if f"CONFIG_{name}=y" not in lines]:
        raise BenchError(f"{config} lacks CONFIG_{missing[0]}=y")


def boot_kernel(kernel: Kernel) -> None:
    """The machine has no network device, and exits when the kernel reboots or panics."""
    console = run(
        [
            *["timeout", str(BOOT_TIMEOUT_S), "qemu-system-x86_64", "-nodefaults", "-nic", "none"],
            *["-display", "none", "-serial", "stdio", "-no-reboot", "-m", "128"],
            *["-kernel", str(kernel.directory / "arch/x86/boot/bzImage")],
            *["-append", "console=ttyS0 panic=-1 reboot=triple"],
        ]
    ).decode(errors="replace")
    log = kernel.directory / "console.log"
    log.write_text(console)
    if BOOT_MESSAGE not in console or "Call Trace" in console:
        raise BenchError(f"the kernel did not boot cleanly; see {log}")


def measure_coverage(kernel: Kernel) -> Figures:
    command = [find_thinprof(), "report", "--json", "--top", "all", "--summaries"]
    report = json.loads(run([*command, kernel.directory / "summaries"]))
    modules = {function["module"] for function in report["functions"] if "module" in function}
    link_flags = kernel.get_link_flags() if kernel.uses_lto else None
    applied = kernel_coverage.count_stock_samples(kernel.directory, modules, link_flags)
    return {
        "used_percent": report["applied_percent"],
        "llvm_used_percent": 100 * applied / report["samples"],
    }


def measure_kernel(name: str, profile: Path) -> Figures:
    """Builds from scratch. Fails if the kernel does not build or boot."""
    kernel = Kernel(name, profile.resolve(strict=True))
    configure_kernel(kernel)
    log = kernel.run_make("bzImage")
    boot_kernel(kernel)
    return {"objtool_warnings": log.count("warning: objtool:"), **measure_coverage(kernel)}
