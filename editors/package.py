"""Packs each plugin as the zip that its editor installs: python3 editors/package.py FOLDER"""

import sys
import zipfile
from pathlib import Path

EDITORS = Path(__file__).parent
# By plugin: its sources, the folder that it has in its zip, and whether it is in Python.
PLUGINS = {
    "blender": ("blender", "", True),
    "godot": ("godot", "addons/levelwright", False),
    "unreal": ("unreal", "levelwright", True),
}


def pack(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for editor, (sources, inside, is_python) in PLUGINS.items():
        files = [*(EDITORS / sources).iterdir(), *EDITORS.parent.glob("LICENSE-*")]
        files += (EDITORS / "python").glob("*.py") if is_python else []
        with zipfile.ZipFile(
            folder / f"levelwright-{editor}.zip", "w", zipfile.ZIP_DEFLATED
        ) as zipped:
            for file in sorted(file for file in files if file.is_file()):
                zipped.write(file, Path(inside, file.name))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    pack(Path(sys.argv[1]))
