#!/usr/bin/env python3
"""The handler for `rpoo monitor --exec`: when alarms fail too often, it tells the service to use the backup."""

import json
import sys
from pathlib import Path

folder = Path(sys.argv[1])
change = json.load(sys.stdin)

# A change can come twice after a crash, and choosing the backup twice does no harm.
if change["changed"] == "alarms" and not change["holds"]:
    # The service must never see half a name.
    draft = folder / "provider.new"
    draft.write_text("backup\n", encoding="utf-8")
    draft.replace(folder / "provider")
