# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Opens a page in headless Chromium: browse.py PAGE STEP...

A step is `text=SELECTOR`, which prints the text of each match on one line, or
`count=`, `click=` or `focus=` with a selector, `type=TEXT`, or `enter`. The run
fails if the page makes a request, logs an error or opens a dialog.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# Chromium reads DevTools messages from descriptor 3, and answers on 4.
LAUNCH = (
    "exec timeout 120 chromium --headless --no-sandbox --disable-gpu "
    "--disable-dev-shm-usage --disable-background-networking --no-proxy-server "
    "--host-resolver-rules='MAP * ~NOTFOUND' --window-size=1240,900 "
    '--remote-debugging-pipe --user-data-dir="$0" 3<&0 4>&1 </dev/null &>"$0/log"'
)
FAULTS = ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")


class Browser:
    def __init__(self, profile: str, url: str) -> None:
        self.profile, self.url = profile, url
        self.process = subprocess.Popen(
            ["bash", "-c", LAUNCH, profile],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.session: Json = {}
        self.loaded = False

    def receive(self) -> Json:
        assert self.process.stdout
        data = bytearray()
        while (byte := self.process.stdout.read(1)) != b"\0":
            if not byte:
                sys.exit("chromium ended: " + Path(self.profile, "log").read_text())
            data += byte
        message: Json = json.loads(data)
        event = message.get("method")
        if event in FAULTS or "error" in message:
            sys.exit(f"the page failed: {message}")
        if event == "Network.requestWillBeSent":
            url = message["params"]["request"]["url"]
            if url != self.url:
                sys.exit(f"the page asked for {url}")
        self.loaded |= event == "Page.loadEventFired"
        return message

    def call(self, method: str, **params: object) -> Json:
        assert self.process.stdin
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            pass
        result: Json = message["result"]
        return result

    def open(self) -> None:
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(domain + ".enable")
        self.call("Page.navigate", url=self.url)
        self.loaded = False
        while not self.loaded:
            self.receive()

    def select(self, selector: str, then: str) -> object:
        script = f"[...document.querySelectorAll({json.dumps(selector)})]{then}"
        answer = self.call("Runtime.evaluate", expression=script)
        if "exceptionDetails" in answer:
            sys.exit(f"cannot use '{selector}': {answer['result']}")
        return answer["result"].get("value")

    def take(self, step: str) -> None:
        match step.partition("="):
            case "text", _, selector:
                print(self.select(selector, ".map(e => e.textContent).join(' | ')"))
            case "count", _, selector:
                print(f"{selector}: {self.select(selector, '.length')}")
            case ("click" | "focus") as action, _, selector:
                self.select(selector, f"[0].{action}()")
            case "type", _, text:
                self.call("Input.insertText", text=text)
            case "enter", _, _:
                self.call(
                    "Input.dispatchKeyEvent", type="keyDown", key="Enter", text="\r"
                )
            case _:
                sys.exit(f"unknown step '{step}'")


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile, Path(sys.argv[1]).resolve().as_uri())
        # Chromium ends when its pipe closes.
        with browser.process:
            browser.open()
            for step in sys.argv[2:]:
                browser.take(step)


if __name__ == "__main__":
    main()
