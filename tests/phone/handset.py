"""Chromium at a phone's size, with files as its camera and microphone."""

import os
from pathlib import Path

from playwright.sync_api import expect

from tests.diagnose import fans
from tests.phone import scene
from unshaken.phone.floor import Floor

FLOOR = Floor(width_m=0.8, depth_m=0.6)
SPOT = (0.25, -1.27, 1.25)
PATIENCE_MS = 120_000
# A toast or a second of the countdown can pass between two looks of a busy machine.
REMEMBER_TEXTS = """
window.shown = new Set();
new MutationObserver((changes) => {
  for (const { addedNodes } of changes) addedNodes.forEach((node) => shown.add(node.textContent));
}).observe(document, { childList: true, subtree: true });
"""


class Phone:
    """The app at `url` in a browser from `launch`. Without `devices` it is also dark."""

    def __init__(self, launch, url, folder, *, devices=True):
        self.camera, self.microphone, self.errors = folder / "cam.y4m", folder / "mic.wav", []
        self.camera.touch()
        self.stand(SPOT)
        fakes = [
            "--use-fake-ui-for-media-stream",
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-video-capture={self.camera}",
            f"--use-file-for-fake-audio-capture={self.microphone}",
            "--autoplay-policy=no-user-gesture-required",
        ]
        self.browser = launch(*fakes if devices else ())
        self.page = self.browser.new_page(
            viewport={"width": 390, "height": 844},
            is_mobile=True,
            has_touch=True,
            ignore_https_errors=True,
            color_scheme="light" if devices else "dark",
        )
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.add_init_script(REMEMBER_TEXTS)
        self.page.goto(url)

    def stand(self, at, towards=None):
        """Chromium reads the file anew for each frame, so writing over it moves the camera."""
        frame = scene.render(FLOOR, at, towards)
        header = "YUV4MPEG2 W{} H{} F10:1 Ip A1:1 C420jpeg\nFRAME\n".format(*scene.SIZE).encode()
        with self.camera.open("r+b") as file:
            file.write(header + frame.tobytes() + b"\x80" * (frame.size // 2))

    def hear(self, condition, seed):
        fans.write(self.microphone, fans.sound(condition, seed=seed, seconds=6, rate_hz=48_000))

    def tap(self, name):
        controls = self.page.get_by_role("button", name=name)
        controls.or_(self.page.get_by_role("link", name=name)).first.click()

    def sees(self, text, shot=None):
        expect(self.page.get_by_text(text).first).to_be_visible(timeout=PATIENCE_MS)
        if shot:
            self.glimpse(shot)

    def glimpse(self, shot):
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{shot}.png"))

    def finds(self, selector):
        expect(self.page.locator(selector)).to_be_attached(timeout=PATIENCE_MS)

    def has_shown(self, text):
        return text in self.page.evaluate("[...shown]")

    def name(self, condition, position):
        self.page.get_by_label("Condition").fill(condition)
        self.page.get_by_label("Position").fill(position)

    def upload(self, content, name="memo.wav"):
        file = {"name": name, "mimeType": "audio/wav", "buffer": content}
        self.page.locator("input[type=file]").set_input_files(file)
