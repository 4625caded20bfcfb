"""Makes the Debian root that the sandboxed builds take their tools, libraries and sources from."""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.parse
import urllib.request
from pathlib import Path

HERE = Path(__file__).parent
PACKAGES = json.loads((HERE / "packages.json").read_text())
# For the tests of `preflight`, which compare releases.
OLDER_TARBALLS = ["rocm-hipamd_5.7.1.orig.tar.gz", "rocr-runtime_6.1.2.orig.tar.gz"]
TORCHVISION = "pytorch-vision_0.21.0.orig.tar.gz"
# It has composable_kernel's headers and instances.
FLASH_ATTENTION = "flash_attn-2.8.3.tar.gz"
# A compiler cannot do without these.
COMPILERS_OWN = re.compile(r"lib(c6?|gcc-\d+|gfortran-\d+|stdc\+\+-\d+)-dev|linux-libc-dev|xutils-dev")


class Root:
    """`whole` is an ordinary Debian. `sealed` is its /usr without what a build could use undeclared."""

    def __init__(self, whole):
        self.whole = whole
        self.sealed = whole / "sealed"

    def run(self, *command, directory="/", check=True):
        network = [word for file in ("/etc/resolv.conf", "/etc/hosts") for word in ("--ro-bind", file, file)]
        enter = ["bwrap", "--bind", self.whole, "/", "--dev", "/dev", "--proc", "/proc", "--cap-add", "ALL", *network]
        environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive", "TMPDIR": "/tmp", "LC_ALL": "C.UTF-8"}
        done = subprocess.run([*enter, "--chdir", directory, *command], env=environment, capture_output=True, text=True)
        if check and done.returncode:
            raise SystemExit(f"{' '.join(command)} failed in {self.whole}:\n{done.stdout[-2000:]}{done.stderr}")
        return done.stdout

    def installed(self):
        """Each package's version and maintainer, by its name."""
        rows = self.run("dpkg-query", "--show", "--showformat", "${Package}\t${Version}\t${Maintainer}\n")
        return {name: (version, by) for name, version, by in (row.split("\t") for row in rows.splitlines())}

    def bootstrap(self, mirror):
        if (self.whole / "etc/debian_version").exists():
            return
        partial = self.whole.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.parent.mkdir(parents=True, exist_ok=True)
        suites = [("deb", "sid"), ("deb", "experimental"), ("deb-src", "sid"), ("deb-src", "trixie")]
        options = ["--quiet", "--variant=apt", '--aptopt=Acquire::Check-Valid-Until "false"']
        lines = [f"{kind} {mirror} {suite} main" for kind, suite in suites]
        subprocess.run(["mmdebstrap", *options, "sid", partial, *lines], check=True)
        partial.rename(self.whole)

    def install(self):
        newest = PACKAGES["llvm"] + PACKAGES["hip"] + sum(PACKAGES["rocm"].values(), [])
        others = PACKAGES["base"] + PACKAGES["compilers"] + PACKAGES["scenarios"]
        others += [tool["package"] for tool in PACKAGES["tools"].values()]
        others += sum([*PACKAGES["libraries"].values(), *PACKAGES["python"].values()], [])
        if set(newest + others) <= self.installed().keys():
            return
        shutil.rmtree(self.sealed, ignore_errors=True)
        self.run("apt-get", "update")
        install = ["apt-get", "install", "--yes", "--no-install-recommends"]
        self.run(*install, *others)
        self.run(*install, "--target-release", "experimental", *newest)

    def seal(self):
        if self.sealed.exists():
            return
        partial = self.sealed.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        subprocess.run(["cp", "--archive", "--link", self.whole / "usr", partial], check=True)
        hidden = [
            name
            for name, (_, maintainer) in self.installed().items()
            if "ROCm" in maintainer or (name.endswith("-dev") and not COMPILERS_OWN.fullmatch(name))
        ]
        for line in self.run("dpkg-query", "--listfiles", *hidden).splitlines():
            file = partial / line.lstrip("/")
            if line.startswith("/usr/") and (file.is_symlink() or file.is_file()):
                file.unlink()
        shutil.rmtree(partial / "usr/lib/python3/dist-packages")
        subprocess.run(["find", partial, "-lname", "/etc/alternatives/*", "-delete"], check=True)
        partial.rename(self.sealed)

    def download_sources(self):
        directory = self.whole / "sources"
        directory.mkdir(exist_ok=True)
        sources = json.loads((HERE.parent / "older-sources.json").read_text())
        builds = sum(PACKAGES["for-older-clr"].values(), [])
        for file in [source["file"] for source in sources.values()] + builds + OLDER_TARBALLS + [TORCHVISION]:
            if not (directory / file).exists():
                self.download(file)
            if not (directory / file).exists():
                raise SystemExit(f"Debian does not have {file} any more; move tests/host to the release that it has.")

    def download_from_pypi(self):
        """Each list in tests/host/pypi fills the directory of its name below /sources."""
        python = self.run("python3", "-c", "import sys; print(*sys.version_info[:2], sep='.')").strip()
        tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 40))]
        platforms = [f"--platform={tag}_x86_64" for tag in tags]
        for listing in sorted(HERE.parent.glob("pypi/*.txt")):
            directory = self.whole / "sources" / listing.stem
            receipt = directory / listing.name
            if receipt.exists() and receipt.read_text() == listing.read_text():
                continue
            shutil.rmtree(directory, ignore_errors=True)
            download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", directory]
            subprocess.run([*download, "--python-version", python, *platforms, "--requirement", listing], check=True)
            shutil.copy(listing, receipt)

    def download_flash_attention(self):
        """pip would run its setup.py, which needs torch."""
        archive = self.whole / "sources" / FLASH_ATTENTION
        if archive.exists():
            return
        from pip._internal.models.index import PyPI

        page = os.environ.get("PIP_INDEX_URL", PyPI.simple_url).rstrip("/") + "/flash-attn/"
        links = re.findall(r'href="([^"]*)"', urllib.request.urlopen(page).read().decode())
        link = next(link for link in links if FLASH_ATTENTION in link)
        shutil.move(urllib.request.urlretrieve(urllib.parse.urljoin(page, link))[0], archive)
        archive.chmod(0o644)

    def download_ollama(self):
        directory = self.whole / "sources/ollama"
        if not (directory / "bin/ollama").exists():
            create = ["micromamba", "create", "--quiet", "--yes", "--no-deps", "--always-copy", "--channel", "conda-forge"]
            subprocess.run([*create, "--prefix", directory, "ollama=0.24=cpu*"], check=True, stdout=subprocess.DEVNULL)

    def download(self, file):
        package, release = re.match(r"([^_]+)_(.+?)(?:\.orig|-)", file).groups()
        versions = re.findall(rf"\| *((?:\d+:)?{re.escape(release)}-\S+)", self.run("apt-cache", "madison", package))
        # apt keeps the upstream tarball even where another file of the source fails.
        fetch = ["download"] if file.endswith(".deb") else ["source", "--download-only"]
        for version in versions[:1]:
            self.run("apt-get", *fetch, f"{package}={version}", directory="/sources", check=False)


def prepare(whole, mirror):
    root = Root(whole)
    root.bootstrap(mirror)
    root.install()
    root.seal()
    root.download_sources()
    root.download_from_pypi()
    root.download_flash_attention()
    root.download_ollama()
    return root
