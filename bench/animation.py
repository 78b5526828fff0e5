"""Films the cockpit during a simulated flight, for the README.

python bench/animation.py docs/images/cockpit.webp
"""

import io
import re
import shutil
import subprocess
import sys
import time

from PIL import Image
from playwright.sync_api import sync_playwright
from processes import running

FRAMES, FRAME_S, SPEED = 80, 0.4, 3

with (
    running("sim", "--seed", 803, "--port", 0, stderr=subprocess.PIPE, text=True) as sim,
    sync_playwright() as playwright,
):
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 720}, device_scale_factor=0.65)
    page.goto(re.search(r"http\S+", sim.stderr.readline())[0])
    page.wait_for_timeout(8000)
    shots, started = [], time.monotonic()
    for number in range(FRAMES):
        time.sleep(max(started + number * FRAME_S - time.monotonic(), 0))
        shots.append(Image.open(io.BytesIO(page.screenshot())))
shots[0].save(
    sys.argv[1], save_all=True, append_images=shots[1:], duration=1000 * FRAME_S / SPEED, quality=60
)
