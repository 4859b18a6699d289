import itertools
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import cv2
import numpy as np
import pytest

from landsight.errors import SourceError
from landsight.sources import video
from landsight.sources.resolve import resolve_source
from support.commands import run_command, start_command
from support.device import draw_frames
from support.indexes import CASTLE
from support.programs import find_free_port, require_program
from support.videos import encode_video, write_video
from support.waiting import TIMEOUT_SECONDS, wait_until

GRAY_IMAGES = [np.full((120, 160, 3), 5 * frame_index, np.uint8) for frame_index in range(50)]


@pytest.mark.parametrize(("name", "codec"), [("été 100%d.mp4", "mp4v"), ("a.avi", "MJPG"), ("a.mkv", "FFV1")])
def test_video_file_yields_every_frame_in_order(tmp_path, name, codec):
    path = write_video(tmp_path / f"plain{name[-4:]}", GRAY_IMAGES, codec).rename(tmp_path / name)
    gray_levels = [image.mean() for image in resolve_source(str(path)).open()]
    assert gray_levels == pytest.approx(range(0, 250, 5), abs=5)


H264_OPTIONS = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -g 10"
MP4_OPTIONS = f"{H264_OPTIONS} -movflags +faststart"
ENCODINGS = {
    "a.mp4": MP4_OPTIONS,
    "a.mov": MP4_OPTIONS,
    "fragmented.mp4": f"{H264_OPTIONS} -movflags frag_keyframe+empty_moov",
    "a.mkv": H264_OPTIONS,
    "live.mkv": f"{H264_OPTIONS} -live 1",
    "a.webm": "-c:v libvpx -deadline realtime -g 10",
    "a.avi": "-c:v mjpeg",
    "a.flv": H264_OPTIONS,
    "a.ts": H264_OPTIONS,
    "a.m2ts": H264_OPTIONS,
}


def read_video(path):
    """The number of frames read, and the message of the error that ended the video, if any."""
    frame_count = 0
    try:
        for _ in resolve_source(str(path)).open():
            frame_count += 1
    except SourceError as error:
        return frame_count, str(error)
    return frame_count, None


@pytest.mark.parametrize("name", ENCODINGS)
def test_truncated_or_corrupt_video_yields_its_decodable_frames_and_then_raises(tmp_path, name):
    path = encode_video(tmp_path / name, ENCODINGS[name])
    assert read_video(path) == (100, None)
    content = path.read_bytes()

    path.write_bytes(content[: len(content) * 19 // 20])
    frame_count, message = read_video(path)
    assert 80 < frame_count < 100
    assert "is cut short" in message

    start, length = len(content) // 3, len(content) // 10
    path.write_bytes(content[:start] + bytes(length) + content[start + length :])
    frame_count, message = read_video(path)
    assert "is damaged" in message
    # FFmpeg cannot find the fragments after a missing one.
    assert (20 if name == "fragmented.mp4" else 60) < frame_count < 100


def test_video_with_a_zero_filled_end_is_reported_as_corrupt(tmp_path):
    path = encode_video(tmp_path / "a.mp4", f"{MP4_OPTIONS} -bf 0")
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    assert "is damaged" in read_video(path)[1]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.webm", "a.avi", "a.ts"])
def test_video_with_a_variable_frame_rate_is_read_without_error(tmp_path, caplog, name):
    path = encode_video(tmp_path / name, f"-vf select=lt(n\\,20)+not(mod(n\\,10)) -fps_mode vfr {ENCODINGS[name]}")
    assert (*read_video(path), caplog.text) == (28, None, "")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_video_with_a_longer_audio_track_is_read_without_error(tmp_path, caplog, name):
    path = encode_video(tmp_path / name, f"-f lavfi -i anullsrc=r=48000:cl=mono:d=120 -c:a mp2 -b:a 32k {H264_OPTIONS}")
    assert (*read_video(path), caplog.text) == (100, None, "")


def test_video_with_an_edit_list_and_trailing_data_is_read_without_error(tmp_path, caplog):
    path = encode_video(tmp_path / "a.mp4", MP4_OPTIONS)
    content = path.read_bytes()
    offset = content.index(b"elst") + 12
    path.write_bytes(content[:offset] + (2000).to_bytes(4) + content[offset + 4 :] + b"\x01\x02 vendor data")
    assert (*read_video(path), caplog.text) == (40, None, "")


def test_run_exits_with_status_1_after_a_truncated_video(tmp_path, index):
    path = write_video(tmp_path / "a.avi", draw_frames((CASTLE, 20)), "MJPG")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = run_command("run", "--index", index.path, "--source", path, expected_status=1)
    assert CASTLE in result.stdout
    assert "is cut short" in result.stderr


def test_video_with_a_rotation_matrix_is_rotated_upright(tmp_path):
    path = write_video(tmp_path / "a.mp4", GRAY_IMAGES)
    content = path.read_bytes()
    matrix_offset = content.index(b"tkhd") + 44
    rotation_matrix = np.array([0, 1 << 16, 0, -1 << 16, 0], ">i4").tobytes()
    path.write_bytes(content[:matrix_offset] + rotation_matrix + content[matrix_offset + len(rotation_matrix) :])
    assert next(resolve_source(str(path)).open()).shape == (160, 120, 3)


@pytest.mark.parametrize(
    ("url", "expected_name"),
    [
        ("rtsp://me:secret@camera.test:554/live", "rtsp://camera.test:554"),
        ("rtsp://me:se@cret@camera.test/live", "rtsp://camera.test"),
        ("rtsp://me:123/secret@camera.test/live", "the network camera"),
        ("http://camera.test/video?password=secret", "http://camera.test"),
        ("rtsp://camera.test/user=me&password=a@secret", "the network camera"),
    ],
)
def test_stream_name_omits_the_password(url, expected_name):
    assert resolve_source(url).name == expected_name


def test_error_for_a_malformed_url_omits_the_url():
    with pytest.raises(SourceError, match="no source at that address"):
        resolve_source("rtsp:/me:secret@camera.test")


@pytest.mark.skipif(sys.platform != "linux", reason="requires Linux's video4linux")
def test_find_first_usb_camera_skips_platform_and_metadata_nodes(tmp_path, monkeypatch):
    for number, bus, node_index in ((0, "platform/csi", 0), (1, "usb1/1-1", 1), (2, "usb1/1-1", 0)):
        (node := tmp_path / bus / f"video{number}").mkdir(parents=True)
        (node / "index").write_text(f"{node_index}\n")
        (tmp_path / node.name).symlink_to(node)
    monkeypatch.setattr(video, "VIDEO_DEVICES_DIRECTORY", tmp_path)
    assert video.find_first_usb_camera() == "/dev/video2"


def test_usb_camera_grabs_every_frame_and_retrieves_at_the_requested_fps(tmp_path, monkeypatch):
    capture = cv2.VideoCapture(str(write_video(tmp_path / "a.mkv", GRAY_IMAGES, "FFV1")))
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: capture)
    ticks = itertools.count()
    monkeypatch.setattr(video, "time", type("Clock", (), {"monotonic": lambda: next(ticks) / 32}))
    frame_indices = []
    with pytest.raises(SourceError, match="Check its cable"):
        frame_indices.extend(round(image.mean() / 5) for image in resolve_source("0", fps=4).open())
    assert frame_indices == [15, 23, 31, 39, 47]
    assert not capture.isOpened()


@contextmanager
def start_process(*command):
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def run_rtsp_server(directory, port):
    """Run an RTSP server that streams the castle in H.264 to the user `me`, and yield its URL."""
    disabled_protocols = ("rtmp", "hls", "webrtc", "srt")
    (config_path := directory / "mediamtx.yml").write_text(
        f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\npaths: {{live: }}\n"
        "authInternalUsers: [{user: me, pass: secret, permissions: [{action: read}, {action: publish}]}]\n"
        + "".join(f"{protocol}: false\n" for protocol in disabled_protocols)
    )
    url = f"rtsp://me:secret@127.0.0.1:{port}/live"
    video_path = write_video(directory / "castle.mp4", draw_frames((CASTLE, 10)))
    output_options = "-c:v libx264 -preset ultrafast -tune zerolatency -g 5 -rtsp_transport tcp -f rtsp"
    with ExitStack() as stack:
        log = stack.enter_context(start_process("mediamtx", config_path)).stdout
        assert any(b"listener opened" in line for line in log)
        input_options = ["-v", "quiet", "-re", "-stream_loop", -1, "-i", video_path]
        stack.enter_context(start_process("ffmpeg", *input_options, *output_options.split(), url))
        assert any(b"is publishing" in line for line in log)
        yield url


def test_run_reconnects_to_a_network_camera_and_never_logs_its_password(tmp_path, index):
    for name in ("mediamtx", "ffmpeg"):
        require_program(name)
    port = find_free_port()
    arguments = ["run", "--json", "--index", index.path, "--source"]
    with ExitStack() as camera:
        url = camera.enter_context(run_rtsp_server(tmp_path, port))
        with start_command(*arguments, url.replace("secret", "wrongsecret")) as unauthorized_process:
            assert unauthorized_process.wait(TIMEOUT_SECONDS) == 1
            stderr = unauthorized_process.stderr.read()
        with start_command(*arguments, url, XDG_CACHE_HOME=str(tmp_path)) as process:
            wait_until(lambda: process.read_json()["label"] == CASTLE)
            camera.close()
            assert process.read_json()["label"] is None
            with run_rtsp_server(tmp_path, port):
                wait_until(lambda: process.read_json()["label"] == CASTLE)
            process.terminate()
            assert process.wait(TIMEOUT_SECONDS) == 0
            stderr += process.stderr.read()
    assert f"Cannot open rtsp://127.0.0.1:{port}." in stderr
    assert "secret" not in stderr
