"""Video files for tests."""

import subprocess

import cv2

from support.programs import require_program


def write_video(path, images, codec="mp4v"):
    height, width = images[0].shape[:2]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 10, (width, height))
    for image in images:
        writer.write(image)
    writer.release()
    return path


def encode_video(path, options):
    """Encode 100 frames of a test pattern at 20 fps with ffmpeg."""
    require_program("ffmpeg")
    command = f"ffmpeg -nostdin -v error -f lavfi -i testsrc2=s=160x120:r=20:d=5 {options}"
    subprocess.run([*command.split(), path], check=True, timeout=120)
    return path
