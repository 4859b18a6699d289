from concurrent.futures import ThreadPoolExecutor

from PIL import Image as Pillow

from landsight.sources.scenes.rendering import render_image
from support.images import MB, encode_image, fake_available_memory
from support.indexes import MILL


def test_concurrent_uploads_are_rejected_only_if_they_exceed_the_available_memory(web_client, tmp_path, monkeypatch):
    oversized_image = Pillow.new("RGB", (8000, 6000))
    scene_image = Pillow.fromarray(render_image(MILL, 1)[..., ::-1])
    uploads = [
        encode_image(oversized_image, "JPEG", progressive=True),
        encode_image(oversized_image, "WEBP", method=0),
        encode_image(oversized_image, "PNG", compress_level=1),
        encode_image(scene_image.resize((4000, 3000)), "JPEG", progressive=True),
        encode_image(scene_image, "AVIF", speed=10),
    ]
    fake_available_memory(monkeypatch, tmp_path, 120 * MB)
    with ThreadPoolExecutor(len(uploads)) as executor:
        responses = list(executor.map(lambda upload: web_client.send_request("POST /api/recognize", upload), uploads))
    assert [response.status for response in responses] == [400, 400, 400, 200, 200]
    assert all("too large for this device's memory" in response.json["error"] for response in responses[:3])
    assert [response.json["label"] for response in responses[3:]] == [MILL, MILL]
