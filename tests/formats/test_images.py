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
from tests.formats.scenes import RING, picture_bytes, write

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


@pytest.mark.parametrize("maxval", [15, 100, 1023, 4095, 10000])
@pytest.mark.parametrize("magic", ["P2", "P5"])
def test_a_pgm_is_scaled_by_its_maxval(magic, maxval):
    samples = np.rint(GREY / 255 * maxval / 5).astype(">u2" if maxval > 255 else "u1")
    body = samples.tobytes() if magic == "P5" else " ".join(map(str, samples.ravel())).encode()
    pixels = decode_image(f"{magic}\n# dark\n40 30\n{maxval}\n".encode() + body + b"\n", "x")
    assert np.abs(pixels - samples / maxval * 255).max() <= 1


def scanned(folder, pictures):
    files = {name: picture_bytes(each, "TIFF" if ".tif" in name else "PNG") for name, each in pictures.items()}
    found, skipped = scan_images(write(folder, files))
    return {each.name: decode_image(files[each.name], "", each.white).astype(int) for each in found}, skipped


@pytest.mark.parametrize(
    ("clean", "hot"), [(TWELVE, 65535), (GREY / np.float32(255), 1.01), (GREY / np.float32(1), 9e9)]
)
def test_one_hot_pixel_or_dark_frame_changes_nothing(tmp_path, clean, hot):
    spotted = clean.copy()
    spotted[0, 0] = hot
    pixels, _ = scanned(tmp_path, {"1.tif": clean, "2.tif": spotted, "3.tif": (clean / 16).astype(clean.dtype)})
    assert np.array_equal(pixels["1.tif"], GREY)
    assert np.array_equal(pixels["2.tif"].ravel()[1:], GREY.ravel()[1:])
    assert np.abs(pixels["3.tif"] - GREY / 16).max() <= 1
    assert np.array_equal(decode_image(picture_bytes(spotted, "TIFF"), ""), pixels["2.tif"])


def test_each_depth_of_a_mixed_set_keeps_its_levels(tmp_path):
    pictures = {f"{bits}/{n}.png": GREY.astype(np.uint16) << bits - 8 for bits in (10, 12, 16) for n in range(2)}
    pixels, _ = scanned(tmp_path, pictures | {"8.png": GREY, "float.tif": GREY / np.float32(255)})
    assert [np.array_equal(each, GREY) for each in pixels.values()] == [True] * 8


def test_less_exposed_images_keep_the_depth_of_their_set(tmp_path):
    pixels, _ = scanned(tmp_path, {f"{gain}.png": GREY * np.uint16(gain) for gain in (3, 4, 5, 6)})
    assert np.array_equal(pixels["4.png"], GREY // 4)


SMOOTH = cv2.GaussianBlur(RING * np.uint8(255), (0, 0), 1)
NOISY = np.random.default_rng(0).integers(0, 40, RING.shape, np.uint8) + np.uint8(60) * RING + 90
MASKS = [RING, RING.astype(np.uint16), SMOOTH, RING + np.uint8(2) * RING[::-1], np.dstack([SMOOTH, 0 * SMOOTH, SMOOTH])]
MASKS.append(decode_image(picture_bytes(SMOOTH, "JPEG"), ""))


@pytest.mark.parametrize("name", ["masks/{}.png", "images/{}_gt.png", "images/9{}.png"])
def test_masks_are_not_taken_for_eyes_but_bad_frames_are(tmp_path, name):
    eyes = [NOISY, NOISY // 32, NOISY * RING, np.minimum(NOISY, 100), NOISY, NOISY, NOISY, 0 * NOISY]
    eyes = {f"images/{n}.png": each for n, each in enumerate(eyes)}
    masks = MASKS + [0 * SMOOTH] * ("9" not in name)
    pixels, (skipped,) = scanned(tmp_path, eyes | {name.format(n): each for n, each in enumerate(masks)})
    assert list(pixels) == list(eyes)
    assert skipped.path == f"{name.format(0)} and {len(masks) - 1} more"


def test_jfif_is_jpeg(tmp_path):
    assert len(scan_images(write(tmp_path, {"a.JFIF": picture_bytes(GREY, "JPEG")}))[0]) == 1
