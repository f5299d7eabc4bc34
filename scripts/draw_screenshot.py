"""Draws docs/screenshot.svg from the demo. Run it from the repository's root: python -m scripts.draw_screenshot"""

import asyncio
import re
from pathlib import Path

from tfsift_tui.app.application import SiftApp
from tfsift_tui.demo.scratch import demo_session


async def screenshot() -> str:
    with demo_session() as session:
        app = SiftApp(session)
        async with app.run_test(size=(150, 28)) as pilot:
            for _ in range(3):
                await app.settled()
                await pilot.pause()
            return app.export_screenshot(title="tfsift demo", simplify=True)


if __name__ == "__main__":
    # The picture must load nothing from elsewhere.
    Path("docs/screenshot.svg").write_text(re.sub(r"<!--.*?-->|@font-face \{[^}]*\}", "", asyncio.run(screenshot())))
