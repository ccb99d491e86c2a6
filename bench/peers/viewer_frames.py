"""Times the frames of an overlay's viewer in headless Chromium, while it pans, zooms and picks a symbol.

python viewer_frames.py PAGE.html
"""

import json
import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

# For each zoom from the whole slide inwards: zoom, pan by 600 pixels, and pick a symbol.
TOUR = """async () => {
    const { map } = await viewer, gaps = [], pause = ms => new Promise(done => setTimeout(done, ms));
    let last = performance.now();
    const tick = now => { gaps.push(now - last); last = now; requestAnimationFrame(tick); };
    requestAnimationFrame(tick);
    for (let zoom = map.getZoom(), way = 1; zoom <= 2; zoom++, way = -way) {
        map.setZoom(zoom);
        await pause(500);
        map.panBy([600 * way, 0], { duration: 1 });
        await pause(1000);
        document.querySelector("#symbols .row").click();
        await pause(300);
    }
    gaps.sort((a, b) => a - b);
    const at = share => Math.round(gaps[Math.floor(share * (gaps.length - 1))]);
    return { frames: gaps.length, median_ms: at(0.5), p95_ms: at(0.95), worst_ms: at(1) };
}"""


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        start = time.perf_counter()
        page.goto(Path(sys.argv[1]).resolve().as_uri())
        page.wait_for_selector(".image .leaflet-tile-loaded")
        opened = time.perf_counter() - start
        print(page.inner_text("#summary"))
        print(json.dumps({"open_seconds": round(opened, 2), **page.evaluate(TOUR)}))


if __name__ == "__main__":
    main()
