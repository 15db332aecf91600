"""Virtual environments for the peers, made on first use in ignored folders of the checkout."""

import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]
_REQUIREMENTS = {
    "peers": ["shapiq", "woodelf-explainer"],
    "shapash": ["shapash[report]", "linkify-it-py<3"],
    "explainerdashboard": ["explainerdashboard", "setuptools<81"],
}


def python_of(name: str) -> Path:
    """The interpreter of a peer's environment. Delete the folder to get the newest releases."""
    folder = ROOT / f".venv-{name}"
    python, finished = folder / "bin" / "python", folder / "installed"
    if not finished.exists():
        print(f"Installing {', '.join(_REQUIREMENTS[name])} in {folder.name}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        if name == "peers":
            # They must open the very models that we explain, so they share our libraries.
            (_packages(folder) / "project.pth").write_text(sysconfig.get_path("purelib"))
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_REQUIREMENTS[name]], check=True)
        finished.touch()
    return python


def add_peers() -> None:
    """Make the peers that do not clash with our libraries importable here."""
    site.addsitedir(str(_packages(python_of("peers").parents[1])))


def version_in(name: str) -> str:
    script = f"from importlib.metadata import version; print(version({name!r}))"
    return subprocess.run([python_of(name), "-c", script], check=True, capture_output=True, text=True).stdout.strip()


def _packages(folder: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
