"""A virtual environment for each peer, since their requirements conflict with ours."""

import os
import subprocess
import sys
import venv
from pathlib import Path

REQUIREMENTS = {
    "Evidently": ["evidently==0.7.23", "pandas==2.3.3"],
    "NannyML": ["nannyml==0.13.1", "statsmodels==0.15.0", "lightgbm==4.5.0"],
    "alibi-detect": ["alibi-detect==0.13.0", "torch==2.13.0", "scikit-learn==1.9.1"],
    "Frouros": ["frouros==0.9.0"],
}
# Evidently and NannyML each read two switches. The other peers send nothing.
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "EVIDENTLY_DISABLE_TELEMETRY": "1",
    "NML_DISABLE_USAGE_LOGGING": "1",
    "NML_DISABLE_USER_ANALYTICS": "1",
}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
CHECKOUT = Path(__file__).parents[2]


def python_of(peer, folder):
    """Installs the peer on first use, and again when its pins change."""
    home = folder / "environments" / peer
    python = home / ("Scripts" if os.name == "nt" else "bin") / "python"
    installed, wanted = home / "installed.txt", "\n".join(REQUIREMENTS[peer])
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing {peer}", file=sys.stderr)
        venv.create(home, clear=True, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*install, *REQUIREMENTS[peer]], check=True, stdout=sys.stderr)
        installed.write_text(wanted)
    return python


def run_module(peer, folder, module, *arguments):
    command = [python_of(peer, folder), "-m", module, *arguments]
    settings = os.environ | NO_TELEMETRY | ONE_THREAD
    # LightGBM prints several lines for each model. Errors still reach stderr.
    subprocess.run(command, check=True, cwd=CHECKOUT, env=settings, stdout=subprocess.DEVNULL)
