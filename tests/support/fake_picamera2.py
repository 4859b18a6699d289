"""A fake of picamera2 0.3.38, with its signatures and its failure modes."""

import enum
import importlib.machinery
import os
import sys
import time
from dataclasses import dataclass, field
from types import ModuleType, SimpleNamespace

import cv2
import numpy as np

# Size, bit depth, frames per second, and the crop of the sensor.
MODULE_2_MODES = [
    ((640, 480), 10, 103.3, (1000, 752, 1280, 960)),
    ((1640, 1232), 10, 41.85, (0, 0, 3280, 2464)),
    ((1920, 1080), 10, 47.57, (680, 692, 1920, 1080)),
    ((3280, 2464), 10, 21.19, (0, 0, 3280, 2464)),
    ((1640, 1232), 8, 83.7, (0, 0, 3280, 2464)),
]
MODULE_3_MODES = [
    ((1536, 864), 10, 120.13, (768, 432, 3072, 1728)),
    ((2304, 1296), 10, 56.03, (0, 0, 4608, 2592)),
    ((4608, 2592), 10, 14.35, (0, 0, 4608, 2592)),
]
AfModeEnum = enum.Enum("AfModeEnum", ["Manual", "Auto", "Continuous"])


@dataclass
class FakeHardware:
    """A test may modify the fields while the camera runs."""

    scene: np.ndarray
    """In BGR. It covers the entire sensor."""
    modes: list = field(default_factory=lambda: MODULE_3_MODES)
    camera_ids: tuple = ("/base/soc/i2c0mux/i2c@1/imx708@1a",)
    is_busy: bool = False
    is_stalled: bool = False
    startup_frame_count: int = 7
    """Frames that libcamera flags as start-up frames, and picamera2 discards. Module 1 has 10."""
    dma_heap_error: Exception | None = None
    configuration_error: Exception | None = None
    opened_cameras: list = field(default_factory=list)


def install_fake_picamera2(monkeypatch, hardware):
    monkeypatch.setattr(Picamera2, "hardware", hardware, raising=False)
    members_by_module = {
        "picamera2": {"Picamera2": Picamera2},
        "libcamera": {"controls": SimpleNamespace(AfModeEnum=AfModeEnum)},
    }
    for name, members in members_by_module.items():
        module = ModuleType(name)
        vars(module).update(members, __spec__=importlib.machinery.ModuleSpec(name, None))
        monkeypatch.setitem(sys.modules, name, module)
    return hardware


class Picamera2:
    hardware: FakeHardware
    """Set by `install_fake_picamera2`."""

    @staticmethod
    def global_camera_info():
        camera_ids = Picamera2.hardware.camera_ids
        return [{"Model": "camera", "Id": camera_id, "Num": number} for number, camera_id in enumerate(camera_ids)]

    def __init__(self, camera_num=0, verbose_console=None, tuning=None, allocator=None):
        reader, self.notifyme_w = os.pipe()  # `close` leaks this pipe unless the camera was opened.
        self.notifymeread = os.fdopen(reader, "rb")
        self.is_open = self.is_acquired = self.started = self._job_pending = self._is_registered = False
        if camera_num >= len(self.hardware.camera_ids):
            raise RuntimeError(f"No camera number {camera_num} found")
        try:
            if self.hardware.is_busy or any(camera.is_acquired for camera in self.hardware.opened_cameras):
                raise RuntimeError("Failed to acquire camera: Device or resource busy")
            self.is_open = self.is_acquired = True
            self.number, self.controls, self.capture_count = camera_num, {}, 0
            self.hardware.opened_cameras.append(self)
            if self.hardware.configuration_error:
                raise self.hardware.configuration_error
        except Exception as error:
            raise RuntimeError("Camera __init__ sequence did not complete.") from error
        self._is_registered = True
        if self.hardware.dma_heap_error:
            raise self.hardware.dma_heap_error
        self.allocator = object()

    @property
    def camera_controls(self):
        focus_controls = ["AfMode", "LensPosition"] if self.hardware.modes is MODULE_3_MODES else []
        return dict.fromkeys(["FrameDurationLimits", "ScalerCrop", *focus_controls], (0, 1, 0))

    @property
    def sensor_modes(self):
        self.configure(self.create_preview_configuration())
        keys = ("size", "bit_depth", "fps", "crop_limits")
        return [dict(zip(keys, mode, strict=True)) for mode in self.hardware.modes]

    def create_preview_configuration(
        self,
        main={},  # noqa: B006
        lores=None,
        raw={},  # noqa: B006
        transform=None,
        colour_space=None,
        buffer_count=4,
        controls={},  # noqa: B006
        display="main",
        encode="main",
        queue=True,
        sensor={},  # noqa: B006
        use_case="preview",
    ):
        """`transform` is accepted and ignored, as the real library ignores a 90° rotation."""
        assert set(main) <= {"format", "size", "preserve_ar"}
        assert set(sensor) <= {"output_size", "bit_depth"}
        main = {"format": "XBGR8888", "size": (640, 480), "preserve_ar": True} | main
        return {"main": main, "sensor": sensor, "controls": controls, "queue": queue}

    def configure(self, camera_config=None):
        if self.started:
            raise RuntimeError("Camera must be stopped before configuring")
        self.config, self.controls = camera_config, {}
        self.set_controls(camera_config["controls"])
        size = camera_config["sensor"].get("output_size", camera_config["main"]["size"])
        depth = camera_config["sensor"].get("bit_depth", 10)
        # The selection ignores the field of view.
        self.mode = min(self.hardware.modes, key=lambda mode: abs(mode[0][0] - size[0]) + 500 * abs(mode[1] - depth))

    def set_controls(self, controls):
        for name in controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        self.controls |= controls

    def start(self, config=None, show_preview=False):
        self.started, self._pending_frame_count = True, self.hardware.startup_frame_count + 1

    def capture_array(self, name="main", wait=None, signal_function=None):
        assert self.started
        assert isinstance(wait, float) and wait > 0, "this would block indefinitely on a stalled camera"
        time.sleep(0.005)
        # The delay is computed instead of slept, so that tests stay fast.
        delay_seconds = self._pending_frame_count * self.controls["FrameDurationLimits"][0] / 1e6
        if self.hardware.is_stalled or delay_seconds > wait:
            self._job_pending = True
            raise TimeoutError
        self._pending_frame_count = 1
        self.capture_count += 1
        width, height = self.config["main"]["size"]
        left, top, field_width, field_height = self.mode[3]
        crop_width = min(field_width, field_height * width / height)
        crop_height = min(field_height, field_width * height / width)
        left, top = left + (field_width - crop_width) / 2, top + (field_height - crop_height) / 2
        scale_x, scale_y = np.divide(self.hardware.scene.shape[1::-1], max(mode[0] for mode in self.hardware.modes))
        crop = self.hardware.scene[
            round(top * scale_y) : round((top + crop_height) * scale_y),
            round(left * scale_x) : round((left + crop_width) * scale_x),
        ]
        image = cv2.resize(crop, (width, height))
        conversions = {"BGR888": cv2.COLOR_BGR2RGB, "XBGR8888": cv2.COLOR_BGR2RGBA, "YUV420": cv2.COLOR_BGR2YUV_I420}
        pixel_format = self.config["main"]["format"]
        return image if pixel_format == "RGB888" else cv2.cvtColor(image, conversions[pixel_format])

    def cancel_all_and_flush(self):
        self._job_pending = False

    def close(self):
        assert not self._job_pending, "this would block indefinitely on the capture that timed out"
        if not self.is_open:
            return
        self.is_acquired = self.started = False
        if not self._is_registered:
            raise KeyError(self.number)
        self.is_open = False
        self.notifymeread.close()
        os.close(self.notifyme_w)
        del self.allocator  # An AttributeError if the constructor failed.
