"""Opens every page of the site in Chromium, wide and narrow, light and dark. Run by hand:

    python tests/docs/browser.py [FOLDER FOR SCREENSHOTS]

It needs the `dev` extra, and Debian's chromium and chromium-driver.
"""

import functools
import http.server
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

FAULTS = r"""
const faults = [], root = document.documentElement, article = document.querySelector("article").cloneNode(true);
article.querySelectorAll("code").forEach(code => code.remove());
if (/\\[a-zA-Z]{2,}|\{\{/.test(article.textContent)) faults.push("raw LaTeX or an unfilled directive");
if ((document.body.dataset.mdColorScheme == "slate") != (arguments[0] == "dark")) faults.push("the wrong palette");
if (root.scrollWidth > root.clientWidth) faults.push("the page is wider than the window");
for (const formula of document.querySelectorAll(".formula"))
    if (formula.scrollWidth > formula.clientWidth + 2 && !formula.closest("details:not([open])"))
        faults.push(`${formula.scrollWidth - formula.clientWidth}px too wide: ${formula.textContent.slice(0, 50)}`);
for (const image of document.images) if (!image.naturalWidth) faults.push(`no image at ${image.src}`);
for (const {name} of performance.getEntriesByType("resource"))
    if (!name.startsWith(location.origin)) faults.push(`loads ${name}`);
return faults;
"""


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def chromium():
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--hide-scrollbars", "--disable-background-networking"):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def resize(browser, width, height):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def faults_of_pages(browser, address, pages, screenshots):
    for shade in ("light", "dark"):
        scheme = {"features": [{"name": "prefers-color-scheme", "value": shade}]}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", scheme)
        browser.get("about:blank")  # the theme remembers its palette for as long as a page is open
        browser.execute_cdp_cmd("Storage.clearDataForOrigin", {"origin": address, "storageTypes": "all"})
        for width in (1300, 375):
            for page in pages:
                resize(browser, width, 900)
                browser.get(f"{address}/{page}")
                browser.execute_async_script("document.fonts.ready.then(arguments[0])")
                yield from (f"{page} at {width}px, {shade}: {fault}" for fault in browser.execute_script(FAULTS, shade))
                if screenshots:
                    resize(browser, width, browser.execute_script("return document.documentElement.scrollHeight"))
                    browser.save_screenshot(f"{screenshots}/{page.parent.name or 'index'}-{width}-{shade}.png")


def search_finds(browser, address, word):
    resize(browser, 1300, 900)
    browser.get(address)
    browser.find_element("css selector", ".md-search__input").send_keys(word)
    return WebDriverWait(browser, 20).until(lambda _: browser.find_elements("css selector", ".md-search-result__item"))


def main(screenshots=None):
    with tempfile.TemporaryDirectory() as site, chromium() as browser:
        subprocess.run(
            [sys.executable, "-m", "mkdocs", "build", "-q", "-d", site], cwd=Path(__file__).parents[2], check=True
        )
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=site))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        pages = sorted(page.relative_to(site) for page in Path(site).rglob("index.html"))
        faults = list(faults_of_pages(browser, address, pages, screenshots))
        found = search_finds(browser, address, "subgradient")
    print(*faults, f"{len(pages)} pages, {len(faults)} faults; the search found {len(found)} pages", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
