"""Drives a report's page in headless Chromium."""

import json
import os

from harness import installed, require_programs, wait_until
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver.common.by import By

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--disable-component-update",
    "--remote-debugging-pipe",
    # Whatever the page or the browser might ask for, nothing leaves this machine.
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


def start(options, tries=3):
    # Given a driver, Selenium does not go looking for one to download.
    service = webdriver.ChromeService(installed("chromedriver"))
    try:
        return webdriver.Chrome(options, service)
    except WebDriverException:
        # Selenium picks a port that may be taken by the time that the driver wants it.
        if tries == 1:
            raise
        return start(options, tries - 1)


class Browser:
    def __init__(self):
        require_programs("chromium", "chromedriver")
        self.url = None
        options = webdriver.ChromeOptions()
        options.binary_location = installed("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = start(options)

    def open(self, path, width=1280, scheme="light"):
        self.resize(width)
        self.prefer(scheme)
        self.complaints()
        self.url = path.as_uri()
        self.driver.get(self.url)
        return self

    def resize(self, width, height=1000, scale=1):
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def complaints(self):
        """What reached the console, and every request but for the page, since the last call."""
        console = [entry["message"] for entry in self.driver.get_log("browser")]
        events = [json.loads(e["message"])["message"] for e in self.driver.get_log("performance")]
        sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
        ours = [request for request in sent if request["documentURL"].startswith("file:")]
        return console + [r["request"]["url"] for r in ours if r["request"]["url"] != self.url]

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
        self.all(selector)[index].click()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def hover(self, element):
        """Returns the terms and values of the tooltip."""
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        webdriver.ActionChains(self.driver, duration=0).move_to_element(element).perform()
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
        index = self.texts(f"{table} th").index(title)
        return self.texts(f"{table} td:nth-child({index + 1})")
