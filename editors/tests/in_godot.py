"""Drives the packaged add-on in Godot's editor: python3 in_godot.py ZIP

$GODOT is the editor. The steps are in in_godot.gd, which runs as a second add-on.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ZIP = sys.argv.pop(1)
PROJECT = """config_version=5
[editor_plugins]
enabled=PackedStringArray("res://addons/levelwright/plugin.cfg", "res://addons/test/plugin.cfg")
"""
PLUGIN = '[plugin]\nname="Test"\ndescription=""\nauthor=""\nversion=""\nscript="in_godot.gd"\n'


class InGodot(unittest.TestCase):
    def test_the_add_on_in_the_editor(self):
        project = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.unpack_archive(ZIP, project)
        (project / "addons/test").mkdir()
        shutil.copy(Path(__file__).with_suffix(".gd"), project / "addons/test")
        (project / "addons/test/plugin.cfg").write_text(PLUGIN)
        (project / "project.godot").write_text(PROJECT)
        homes = {f"XDG_{it}_HOME": str(project / ".home") for it in ["CONFIG", "DATA", "CACHE"]}
        run = subprocess.run(
            [os.environ["GODOT"], "--headless", "--editor", "--path", project],
            env=os.environ | homes,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=240,
        )
        self.assertTrue("ALL DONE" in run.stdout and run.returncode == 0, run.stdout)
        self.assertNotIn("FAILED", run.stdout, run.stdout)
        self.assertNotIn("SCRIPT ERROR", run.stdout, run.stdout)
        # The command reads what the add-on accepted.
        check = [os.environ["LEVELWRIGHT"], "check", "--format", "json", project / "accepted.tscn"]
        report = json.loads(subprocess.run(check, stdout=subprocess.PIPE).stdout)
        self.assertEqual([it["object"] for it in report["findings"]], ["Pine1"])


unittest.main()
