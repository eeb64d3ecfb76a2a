"""Opens every page of the site in Chromium and Firefox, wide and narrow, light and dark. Run by hand:

    python tests/docs/browser.py [FOLDER FOR SCREENSHOTS]

It needs the `dev` extra, and uses each browser whose driver, chromedriver or geckodriver, is on the PATH.
"""

import functools
import http.server
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from selenium import webdriver
from selenium.common import TimeoutException
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

FAULTS = r"""
const faults = [], root = document.documentElement, article = document.querySelector("article").cloneNode(true);
article.querySelectorAll("code").forEach(code => code.remove());
if (/\\[a-zA-Z]{2,}|\{\{/.test(article.textContent)) faults.push("raw LaTeX or an unfilled directive");
if ((document.body.dataset.mdColorScheme == "slate") != (arguments[0] == "dark")) faults.push("the wrong palette");
if (root.scrollWidth > root.clientWidth) faults.push("the page is wider than the window");
// A matrix cannot be broken into lines, so it scrolls.
document.querySelectorAll(".checked details").forEach(details => details.open = true);
for (const box of document.querySelectorAll(".formula:not(.matrices .formula), .doc-signature code"))
    if (box.scrollWidth > box.clientWidth + 2)
        faults.push(`${box.scrollWidth - box.clientWidth}px too wide: ${box.textContent.slice(0, 50)}`);
document.querySelectorAll(".checked details").forEach(details => details.open = false);
for (const image of document.images) if (!image.naturalWidth) faults.push(`no image at ${image.src}`);
for (const {name} of performance.getEntriesByType("resource"))
    if (!name.startsWith(location.origin)) faults.push(`loads ${name}`);
return faults;
"""
# What a reader types, and where one of the first results has to lead.
SEARCHES = {
    "intercept unique": "pitfalls/#unique-intercept",
    "bias unique": "pitfalls/#unique-intercept",
    "theta0 unique": "pitfalls/#unique-intercept",
    "alpha unique": "pitfalls/#unique-weights",
    "positive definite": "pitfalls/#positive-definite",
    "complementary slackness": "duals/",
    "kernel trick": "kernels/",
    "multiclass": "gallery/",
    "fit_kernel": ".fit_kernel",
    "from_latex": ".from_latex",
    "linear svm": ".LinearSVM",
    "linearsvm": ".LinearSVM",
}
FIRST_PAGES = {"epsilon-SVR": "gallery/", "nu-SVM": "gallery/", "fit": "fitting/"}
FIRST_RESULTS = """
return [...document.querySelectorAll(".md-search-result__item")].slice(0, arguments[0])
    .flatMap(page => [...page.querySelectorAll("a")].slice(0, 5).map(link => link.href.replace(/[?][^#]*/, "")));
"""


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def chromium(driver, shade):
    options = webdriver.ChromeOptions()
    options.enable_bidi = True
    flags = ["--headless", "--hide-scrollbars", "--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in (*flags, f"--blink-settings=preferredColorScheme={int(shade == 'light')}"):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def firefox(driver, shade):
    options = webdriver.FirefoxOptions()
    options.enable_bidi = True
    options.add_argument("-headless")
    options.set_preference("layout.css.prefers-color-scheme.content-override", int(shade == "light"))
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


def resize(browser, width, height):
    browser.browsing_context.set_viewport(
        context=browser.current_window_handle, viewport={"width": width, "height": height}
    )


def faults_of_pages(browser, shade, address, pages, screenshots):
    for width, page in itertools.product((1300, 375), pages):
        resize(browser, width, 900)
        browser.get(f"{address}/{page}")
        browser.execute_async_script("document.fonts.ready.then(() => arguments[0]())")
        yield from (f"{page} at {width}px: {fault}" for fault in browser.execute_script(FAULTS, shade))
        if screenshots:
            resize(browser, width, min(browser.execute_script("return document.documentElement.scrollHeight"), 16000))
            browser.save_screenshot(f"{screenshots}/{page.parent.name or 'index'}-{width}-{shade}-{browser.name}.png")


def faults_of_search(browser, address):
    resize(browser, 1300, 900)
    for words, place in (SEARCHES | FIRST_PAGES).items():
        count = 1 if words in FIRST_PAGES else 4
        browser.get(address)
        browser.find_element("css selector", ".md-search__input").send_keys(words)
        try:
            WebDriverWait(browser, 15).until(
                lambda _, place=place, count=count: place in " ".join(browser.execute_script(FIRST_RESULTS, count))
            )
        except TimeoutException:
            yield f"a search for {words!r} does not lead to {place}"


def faults_of_slider(browser, address):
    browser.get(f"{address}/lecture/soft-margin/")
    slider, seen = browser.find_element("css selector", ".slider input"), set()
    for key in (Keys.HOME, Keys.RIGHT, Keys.END):
        slider.send_keys(key)
        drawing, readout = browser.find_elements("css selector", ".slider .shown")
        seen |= {drawing.get_attribute("innerHTML"), readout.text}
    if len(seen) != 6:
        yield "the slider does not follow the keys"


def main(screenshots=None):
    drivers = {chromium: shutil.which("chromedriver"), firefox: shutil.which("geckodriver")}
    browsers = [start for start in drivers if drivers[start]] or sys.exit("no browser driver is on the PATH")
    faults = []
    with tempfile.TemporaryDirectory() as site:
        subprocess.run(
            [sys.executable, "-m", "mkdocs", "build", "-q", "-d", site], cwd=Path(__file__).parents[2], check=True
        )
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=site))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        pages = sorted(page.relative_to(site) for page in Path(site).rglob("index.html"))
        for start, shade in itertools.product(browsers, ("light", "dark")):
            with start(drivers[start], shade) as browser:
                found = [*faults_of_pages(browser, shade, address, pages, screenshots)]
                found += faults_of_search(browser, address) if shade == "light" else []
                found += faults_of_slider(browser, address)
            faults += [f"{start.__name__}, {shade}: {fault}" for fault in found]
    names = " and ".join(start.__name__ for start in browsers)
    print(
        *faults,
        f"{len(pages)} pages and {len(SEARCHES | FIRST_PAGES)} searches in {names}: {len(faults)} faults",
        sep="\n",
    )
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
