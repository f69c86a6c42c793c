"""Drives a report's page in headless Chromium or Firefox."""

import json
import os

from harness import external, installed, require_programs, wait_until
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver.common.by import By

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--disable-component-update",
    "--disable-smooth-scrolling",
    "--remote-debugging-pipe",
    # Whatever the page or the browser might ask for, nothing leaves this machine.
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
PREFERENCES = {
    "general.smoothScroll": False,
    # Likewise.
    "network.dns.disabled": True,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
}


def size(count):
    """As the page writes it."""
    power = next(power for power in range(5) if count / 1024**power < 999.5)
    value = count / 1024**power
    return f"{value:.{int(power > 0 and value < 9.95)}f} {['B', 'KiB', 'MiB', 'GiB'][power]}"


def start(make, tries=3):
    try:
        return make()
    except WebDriverException:
        # Selenium picks a port that may be taken by the time that the driver wants it.
        if tries == 1:
            raise
        return start(make, tries - 1)


class Browser:
    """What both can do. Given a driver, Selenium does not go looking for one to download."""

    driver = url = None

    def open(self, path, width=1280, scheme="light"):
        self.prepare(width, scheme)
        self.url = path.as_uri()
        self.driver.get(self.url)
        return self

    def actions(self):
        return webdriver.ActionChains(self.driver, duration=0)

    def show(self, element):
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.one(selector).text

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.run(script, selector)

    def click(self, selector, label=None):
        index = 0 if label is None else self.texts(selector).index(label)
        self.show(self.all(selector)[index]).click()

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def hover(self, element):
        """Returns the terms and values of the tooltip."""
        self.actions().move_to_element(self.show(element)).perform()
        wait_until(lambda: self.text("#tooltip"), "the tooltip")
        return dict(zip(self.texts("#tooltip dt"), self.texts("#tooltip dd"), strict=True))

    def frames(self, selector=""):
        """The flame graph's labels, level by level."""
        return self.texts(f"#flame g{selector}")

    def frame(self, label):
        return self.all("#flame g")[self.frames().index(label)]

    def share(self, label):
        """How much of the graph's width a frame takes."""
        return (
            float(self.frame(label).get_attribute("width")) / self.one("#flame svg").size["width"]
        )

    def search(self, query):
        self.run("arguments[0].select()", self.one("#search"))
        self.one("#search").send_keys(query)
        return self.text("#matched")

    def column(self, table, title):
        index = self.texts(f"{table} thead tr > *").index(title)
        return self.texts(f"{table} tbody td:nth-child({index + 1})")

    def readings(self, section):
        """What its charts read out."""
        labels, values = (
            self.texts(f"{section} .readings {part}") for part in (".label", "strong")
        )
        return dict(zip(labels, values, strict=True))


class Chromium(Browser):
    def __init__(self, _folder):
        require_programs("chromium", "chromedriver")
        options = webdriver.ChromeOptions()
        options.binary_location = installed("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        driver = installed("chromedriver")
        self.driver = start(lambda: webdriver.Chrome(options, webdriver.ChromeService(driver)))

    def prepare(self, width, scheme):
        self.resize(width)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.complaints()

    def resize(self, width, height=1000, scale=1):
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def tap(self, element):
        script = "const b = arguments[0].getBoundingClientRect(); return [b.x + 20, b.y + 9]"
        x, y = self.run(script, self.show(element))
        for kind, points in ("touchStart", [{"x": x, "y": y}]), ("touchEnd", []):
            event = {"type": kind, "touchPoints": points}
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", event)

    def complaints(self):
        """What reached the console, and every request but for the page, since the last call."""
        console = [entry["message"] for entry in self.driver.get_log("browser")]
        events = [json.loads(e["message"])["message"] for e in self.driver.get_log("performance")]
        sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
        ours = [request for request in sent if request["documentURL"].startswith("file:")]
        return console + [r["request"]["url"] for r in ours if r["request"]["url"] != self.url]


class Firefox(Browser):
    def __init__(self, folder):
        require_programs("firefox-esr")
        options = webdriver.FirefoxOptions()
        options.binary_location = installed("firefox-esr")
        options.add_argument("-headless")
        for name, value in PREFERENCES.items():
            options.set_preference(name, value)
        self.log = (folder / "log").open("w+")
        service = {
            "executable_path": str(external("geckodriver/geckodriver")),
            "log_output": str(folder / "log"),
            "env": {"HOME": str(folder), "TMPDIR": str(folder), "PATH": os.environ["PATH"]},
        }
        self.driver = start(lambda: webdriver.Firefox(options, webdriver.FirefoxService(**service)))

    def prepare(self, width, scheme):
        assert scheme == "light"
        self.driver.set_window_size(width, 1000)

    def complaints(self):
        """The page's errors since the last call."""
        return [line for line in self.log if "JavaScript error: file:" in line]
