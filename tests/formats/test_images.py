import hashlib
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from iris_studio.base.errors import StudioError
from iris_studio.formats import images
from iris_studio.formats.images import decode_image, scan_images
from tests.formats.scenes import picture_bytes, write

GREY = np.random.default_rng(0).integers(0, 256, (30, 40), np.uint8)
COLOUR = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])
TWELVE = GREY.astype(np.uint16) << 4


@pytest.mark.parametrize("format", ["BMP", "PNG", "TIFF", "PPM", "JPEG2000"])
@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
def test_lossless_formats_are_exact_and_truncation_is_noticed(format, pixels):
    data = picture_bytes(pixels, format)
    assert np.array_equal(decode_image(data, "x"), pixels)
    with pytest.raises(StudioError, match=r"^cut\.img: .*(truncated|damaged)"):
        decode_image(data[: len(data) // 2], "cut.img")


def test_a_truncated_jpeg_is_refused():
    with pytest.raises(StudioError, match="truncated"):
        decode_image(picture_bytes(GREY, "JPEG")[:-200], "x")


@pytest.mark.parametrize("mode", ["P", "LA", "RGB", "RGBA"])
def test_grey_in_any_mode_is_grey(mode):
    assert np.array_equal(decode_image(picture_bytes(Image.fromarray(GREY).convert(mode)), "x"), GREY)


@pytest.mark.parametrize(
    "data",
    [
        picture_bytes(TWELVE),
        picture_bytes(TWELVE, "TIFF"),
        picture_bytes(GREY.astype(np.uint16)),
        picture_bytes(GREY * np.uint16(257)),
        picture_bytes(GREY / np.float32(255), "TIFF"),
        b"P5 40 30 4095\n" + TWELVE.astype(">u2").tobytes(),
        cv2.imencode(".png", np.dstack([TWELVE] * 3))[1].tobytes(),
        cv2.imencode(".tiff", np.dstack([TWELVE] * 3))[1].tobytes(),
    ],
    ids=range(8),
)
def test_deep_samples_come_out_as_the_eight_bit_image(data):
    assert np.array_equal(decode_image(data, "x"), GREY)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "JPEG"])
def test_exif_rotation_is_applied_once(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = decode_image(picture_bytes(GREY, format), "x")
    assert np.array_equal(decode_image(picture_bytes(GREY, format, exif=exif), "x"), np.rot90(stored, -1))


@pytest.mark.parametrize("size", [(9000, 9000), (60000, 60000), (40000, 2)])
def test_the_header_alone_refuses_a_huge_image(size):
    data = picture_bytes(GREY)
    header = b"IHDR" + struct.pack(">II", *size) + data[24:29]
    with pytest.raises(StudioError, match="limit"):
        decode_image(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:], "x")


def test_a_scan_lists_what_it_cannot_read_and_ignores_clutter(tmp_path):
    good = picture_bytes(GREY)
    files = {
        "眼/10.PNG": good,
        "眼/2.png": picture_bytes(GREY.T),
        "cut.png": good[:99],
        "empty.jpg": b"",
        "a.heic": "?",
    }
    write(tmp_path, files | {"Thumbs.db": "?", "眼/._2.png": "?", "__MACOSX/x.png": good, "notes.txt": "?"})
    (tmp_path / "loop").symlink_to(tmp_path)
    found, skipped = scan_images(tmp_path)
    assert [(image.name, image.width, image.height) for image in found] == [("眼/2.png", 30, 40), ("眼/10.PNG", 40, 30)]
    assert found[1].digest == hashlib.sha256(good).hexdigest()
    assert [each.path for each in skipped] == ["a.heic", "cut.png", "empty.jpg"]


def test_too_many_images_are_refused_before_any_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_IMAGES", 2)
    with pytest.raises(StudioError, match="more than 2 images"):
        scan_images(write(tmp_path, {f"{n}.png": "" for n in range(3)}))
