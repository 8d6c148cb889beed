"""No library reports on its use, whatever the environment says."""

import os
import shutil
import subprocess
import sys

from rivalbrief.workspace import bundled

RUN = """
import sys, rivalbrief
rivalbrief.run(sys.argv[1], as_of="2026-03-16")
import huggingface_hub.constants
print("onnxruntime" in sys.modules, huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY)
"""


def test_a_run_starts_no_telemetry(tmp_path):
    """onnxruntime's uploader stores a device identifier under the home folder as it starts."""
    from huggingface_hub.constants import HF_HUB_CACHE  # only once conftest has set it offline

    home, workspace = tmp_path / "home", tmp_path / "workspace"
    home.mkdir()
    shutil.copytree(bundled("data/sample"), workspace)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "CI"))}
    environment |= {"HOME": str(home), "HF_HUB_CACHE": HF_HUB_CACHE}
    environment |= {"ORT_DISABLE_TELEMETRY": "0", "HF_HUB_DISABLE_TELEMETRY": "0"}
    environment |= {"HTTPS_PROXY": "http://127.0.0.1:9"}  # should this test fail, still nothing leaves

    printed = subprocess.check_output([sys.executable, "-c", RUN, workspace], env=environment, text=True)

    assert printed.split() == ["True", "True"]
    assert [path for path in home.rglob("*") if path.is_file()] == []
