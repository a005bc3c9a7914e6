"""Chromium and Firefox behind the same few verbs. Playwright drives only its own build of Firefox, so the system's is
driven through Marionette, the protocol that it has built in."""

import base64
import json
import socket
import subprocess
import time

A4_CM = {"width": 21.0, "height": 29.7}
STARTING_SECONDS = 60
PREFERENCES = 'user_pref("marionette.port", 0); user_pref("toolkit.legacyUserProfileCustomizations.stylesheets", true);'
AS_NARROW_AS_A_PHONE = ":root, #tabbrowser-tabbox { min-width: 0 !important; } #navigator-toolbox { display: none; }"


class Chromium:
    def __init__(self, page):
        self.page = page
        self.open, self.back, self.run = page.goto, page.go_back, page.evaluate

    def resize(self, width, height=900):
        self.page.set_viewport_size({"width": width, "height": height})

    def click(self, selector):
        self.page.locator(selector).first.click()
        self.page.wait_for_load_state()

    def picture(self):
        return self.page.screenshot(full_page=True)

    def pdf(self):
        return self.page.pdf(format="A4")


class Firefox:
    def __init__(self, program, profile):
        (profile / "user.js").write_text(PREFERENCES)
        (profile / "chrome").mkdir()
        (profile / "chrome" / "userChrome.css").write_text(AS_NARROW_AS_A_PHONE)
        words = [program, "--headless", "--marionette", "--offline", "--no-remote", "--profile", profile]
        self.process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        port, deadline = profile / "MarionetteActivePort", time.monotonic() + STARTING_SECONDS
        while not (port.exists() and port.read_text()):
            assert time.monotonic() < deadline and self.process.poll() is None, "Firefox did not start"
            time.sleep(0.1)
        self.stream = socket.create_connection(("127.0.0.1", int(port.read_text())), STARTING_SECONDS).makefile("rwb")
        self._receive()
        self._ask("NewSession")

    def close(self):
        self.stream.close()
        self.process.terminate()
        self.process.wait()

    def open(self, url):
        self._ask("Navigate", url=url)

    def back(self):
        self._ask("Back")

    def run(self, expression):
        return self._ask("ExecuteScript", script=f"return {expression}", args=[])

    def resize(self, width, height=900):
        self._ask("SetWindowRect", width=width, height=height)

    def click(self, selector):
        [element] = self._ask("FindElement", using="css selector", value=selector).values()
        self._ask("ElementClick", id=element)

    def picture(self):
        return base64.b64decode(self._ask("TakeScreenshot", full=True))

    def pdf(self):
        return base64.b64decode(self._ask("Print", page=A4_CM, shrinkToFit=False))

    def _ask(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result.get("value", result)

    def _receive(self):
        length = b""
        while (byte := self.stream.read(1)).isdigit():
            length += byte
        return json.loads(self.stream.read(int(length)))
