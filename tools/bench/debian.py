"""Gets tools and programs' sources from Debian, without changing the system's sources lists."""
from pathlib import Path

from process import HOME, create_directory_atomically, run

PACKAGES = """clang-22 lld-22 llvm-22 llvm-22-dev libclang-rt-22-dev valgrind time make bison flex
    m4 xz-utils ccache zlib1g-dev libz3-4 binutils-source gcc-11-source duktape-dev bolt-22
    bzip2 file meson procps tcl linux-source-6.12 qemu-system-x86 bc libelf-dev
    libcrypt-dev""".split()


def install_packages() -> None:
    run(["apt-get", "update", "-qq"])
    run(["apt-get", "install", "-qqy", "--no-install-recommends", *PACKAGES])


def get_private_apt_command(directory: Path) -> list[str]:
    """An apt-get whose own list names the source packages of the system's Debian mirror."""
    places = {
        "Etc::SourceList": "sources.list",
        "Etc::SourceParts": "none",
        "State::Lists": "lists",
        "Cache": "cache",
    }
    return ["apt-get", "-qq", *(f"-oDir::{key}={directory / name}" for key, name in places.items())]


def fetch_source_package(name: str) -> Path:
    """The upstream tree of a source package."""
    apt, tree = HOME / "apt", HOME / "packages" / name
    if not apt.exists():
        with create_directory_atomically(apt) as temporary:
            lines = run(
                [
                    "apt-get",
                    "indextargets",
                    "--format",
                    "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)",
                    "Identifier: Packages",
                    "Label: Debian",
                    "Component: main",
                ]
            ).splitlines(keepends=True)
            (temporary / "sources.list").write_bytes(b"".join(sorted(set(lines))))
            for directory in "none", "lists/partial", "cache":
                (temporary / directory).mkdir(parents=True)
            run([*get_private_apt_command(temporary), "update"])
    if not tree.exists():
        with create_directory_atomically(tree) as temporary:
            run([*get_private_apt_command(apt), "source", "--download-only", name], temporary)
            run(
                [
                    "tar",
                    "xf",
                    next(path for path in temporary.glob("*.orig.tar.*") if path.suffix != ".asc"),
                    "--strip-components=1",
                ],
                temporary,
            )
    return tree


def extract_archive(archive: Path, *tar_options: str) -> Path:
    """The contents of the top directory of a source archive that a package has installed."""
    tree = HOME / "packages" / archive.name.removesuffix(".tar.xz")
    if not tree.exists():
        with create_directory_atomically(tree) as temporary:
            run(["tar", "xf", archive, "--strip-components=1", *tar_options], temporary)
    return tree


def extract_libiberty(archive: Path) -> Path:
    """The directories libiberty and include of a GNU release."""
    patterns = ["*/libiberty", "*/include"]
    return extract_archive(archive, "--wildcards", "--no-wildcards-match-slash", *patterns)
