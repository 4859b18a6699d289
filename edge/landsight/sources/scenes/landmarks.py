"""Six fictional landmarks. Each public function draws one, from back to front."""

from __future__ import annotations

import numpy as np

from landsight.sources.scenes.canvas import (
    HEIGHT,
    WIDTH,
    Canvas,
    blend_colors,
    make_arc,
    make_arch,
    make_trapezoid,
    scale_color,
)
from landsight.sources.scenes.nature import draw_birds, draw_pine, draw_ridge, draw_sky, draw_sun, draw_tree

_LAMPLIGHT = 0xFFD97A
_DARK = 0x252A3A
_CREAM = 0xF6EFE0


def draw_lighthouse(canvas: Canvas) -> None:
    draw_sky(canvas, [0x27356E, 0x9A5E94, 0xF79B6C, 0xFFD89A], 0xFFC2A8)
    draw_sun(canvas, 170, 465, 40, 0xFFF1C2)
    canvas.draw_water(510, 0x2F4F86)
    canvas.draw_haze([[(480, 150), (0, 60), (0, 210)], [(480, 150), (WIDTH, 80), (WIDTH, 190)]], 0xFFF3C4, 0.35, 8)
    canvas.fill_polygon(make_arc(560, 590, 330, 85, 0, 180), 0x4B6B45)
    _draw_house(canvas, 650, 455, 535, 85, _CREAM, 0xA83A32)
    for band in range(6):
        top, half_width = 205 + 56 * band, 40 + 5 * band
        color = _CREAM if band % 2 else 0xCF3B35
        canvas.draw_masonry(make_trapezoid(480, top, top + 56, half_width, half_width + 5), color, variation=0.07)
    for x, top in ((480, 222), (468, 280), (492, 335), (466, 390), (500, 440)):
        canvas.draw_window(x, top, top + 27, 8, _LAMPLIGHT if top % 20 else _DARK, 0x4A3B3B)
    canvas.draw_window(474, 492, 538, 15, 0x23485A, _DARK)
    canvas.fill_rectangle(480, 128, 190, 30, _LAMPLIGHT)
    canvas.fill_circle(480, 152, 13, 0xFFFFFF)
    for x in (450, 468, 492, 510):
        canvas.draw_polyline([(x, 128), (x, 190)], _DARK, 3)
    canvas.fill_polygon(make_arc(480, 130, 38, 34, 0, 180), 0x8F2626)
    canvas.draw_polyline([(480, 98), (480, 68), (500, 75), (480, 82)], _DARK, 3)
    canvas.fill_polygon(make_trapezoid(480, 190, 208, 60, 42), _DARK)
    _draw_railing(canvas, 422, 538, 190, 22, _DARK)
    _draw_railing(canvas, 300, 405, 548, 24, _CREAM)
    for index in range(70):
        _draw_rock(
            canvas, 560 + canvas.rng.uniform(-1, 1) * (270 + 1.3 * index), 574 + index * 1.5, canvas.rng.uniform(20, 46)
        )
    canvas.fill_polygon(make_trapezoid(215, 548, 562, 36, 24), _DARK)
    canvas.fill_polygon([(212, 468), (212, 543), (178, 543)], _CREAM)
    canvas.fill_polygon([(217, 478), (217, 543), (252, 543)], 0xE8604C)
    draw_birds(canvas, 680, 290, _DARK)


def draw_castle(canvas: Canvas) -> None:
    draw_sky(canvas, [0x3E7FCB, 0x8FC1EA, 0xE3F1F7])
    draw_ridge(canvas, 340, 70, 0xB4C8E2, 0.55)
    draw_ridge(canvas, 440, 45, 0x7F9DBD, 0.5)
    draw_ridge(canvas, 560, 20, 0x47784C)
    stone_color = 0xCDC3B2
    _draw_tower(canvas, 545, 175, 400, 28, stone_color, 0x35508F)
    _draw_battlement(canvas, 465, 265, 520, 88, stone_color)
    for x in (415, 465, 515):
        for top in (295, 360):
            canvas.draw_window(x, top, top + 38, 10, _DARK, 0x8C8272)
    _draw_tower(canvas, 372, 235, 500, 26, stone_color, 0x35508F)
    _draw_tower(canvas, 625, 310, 500, 32, stone_color, 0x35508F)
    _draw_battlement(canvas, 480, 445, 585, 215, scale_color(stone_color, 0.88))
    _draw_tower(canvas, 262, 365, 590, 44, stone_color, 0xB5443A)
    _draw_tower(canvas, 705, 395, 590, 48, stone_color, 0xB5443A)
    canvas.fill_polygon(make_arch(480, 478, 585, 48), 0x7C7364)
    canvas.fill_polygon(make_arch(480, 488, 585, 38), 0x1D1A20)
    for bar in range(5):
        canvas.draw_polyline([(452 + 14 * bar, 498), (452 + 14 * bar, 552)], 0x9A8B6C, 3)
        canvas.draw_polyline([(448, 504 + 11 * bar), (512, 504 + 11 * bar)], 0x9A8B6C)
    for x, color in ((375, 0xB5232E), (585, 0x27468C)):
        canvas.fill_polygon([(x - 19, 465), (x + 19, 465), (x + 19, 540), (x, 522), (x - 19, 540)], color)
        canvas.fill_polygon(make_arc(x, 492, 11, 15, point_count=5), _LAMPLIGHT)
    canvas.fill_polygon(make_arc(480, 730, 700, 150, 0, 180), 0x6BA24E)
    canvas.draw_masonry([(442, 582), (518, 582), (640, HEIGHT), (400, HEIGHT)], 0xCDB88E, (20, 9), 0.1)
    for x, bottom, height in ((150, 640, 170), (70, 700, 240), (225, 690, 130), (815, 650, 180), (900, 710, 250)):
        draw_pine(canvas, x, bottom, height, 0x27603F)


def draw_windmill(canvas: Canvas) -> None:
    draw_sky(canvas, [0x45A9C9, 0xA9DDE2, 0xFFF3CF])
    draw_sun(canvas, 790, 150, 36, 0xFFFBE0)
    draw_ridge(canvas, 505, 12, 0x9CC28A)
    for x in (70, 135, 830, 900):
        draw_tree(canvas, x, 548, canvas.rng.uniform(90, 140), 0x5C9A52)
    canvas.fill_gradient(545, HEIGHT, [0x7DAE4E, 0x35682F])
    _draw_house(canvas, 690, 490, 558, 72, 0x3C7358, 0xD9703A)
    _draw_house(canvas, 275, 505, 558, 52, _CREAM, 0x4A5568)
    canvas.draw_masonry(make_trapezoid(480, 455, 570, 88, 100), 0xB2583C, (18, 9), 0.22)
    canvas.draw_masonry(make_trapezoid(480, 260, 455, 46, 84), 0x6B5443, (12, 16))
    canvas.fill_polygon(make_arc(480, 264, 56, 58, 0, 180), 0x2F4A40)
    for x, top in ((480, 335), (455, 395), (510, 385), (425, 490), (538, 490)):
        canvas.draw_window(x, top, top + 28, 9, _DARK, _CREAM)
    canvas.draw_window(480, 500, 566, 20, 0x2F6A4C, _CREAM)
    canvas.fill_polygon(make_trapezoid(480, 455, 466, 128, 110), 0x33261E)
    _draw_railing(canvas, 354, 606, 455, 24, _CREAM)
    for angle in np.radians([28, 118, 208, 298]):
        rotation = np.array([(np.cos(angle), -np.sin(angle)), (np.sin(angle), np.cos(angle))])
        hub = np.array([480, 255])
        canvas.fill_polygon([(50, 0), (215, 0), (215, 48), (50, 40)] @ rotation + hub, 0xFBF3E2)
        for distance in range(50, 216, 27):
            canvas.draw_polyline([(distance, -10), (distance, 46)] @ rotation + hub, 0x5A3A26, 3)
        canvas.draw_polyline([(50, 22), (212, 24)] @ rotation + hub, 0x5A3A26)
        canvas.draw_polyline([(0, 0), (225, 0)] @ rotation + hub, 0x3D281B, 7)
    canvas.fill_circle(480, 255, 15, 0xC23B2E)
    for depth in np.linspace(0.12, 1, 17).tolist():
        for bed in range(-14, 15):
            color = (0xE23A4B, 0xFFC933, 0xF58FB8, 0x9B59B6)[bed % 4]
            for _ in range(3):
                flower_x = 480 + (bed + canvas.rng.uniform(-0.3, 0.3)) * (30 + 75 * depth)
                y = 570 + 155 * depth**1.4 + canvas.rng.uniform(-4, 4)
                canvas.fill_circle(flower_x, y, 3 + 7 * depth, scale_color(color, canvas.rng.uniform(0.85, 1.1)))


def draw_bridge(canvas: Canvas) -> None:
    draw_sky(canvas, [0x0D1533, 0x22346B, 0x5B5C9E, 0xD98C8C], 0x4A5590)
    for _ in range(70):
        canvas.fill_circle(
            canvas.rng.uniform(0, WIDTH), canvas.rng.uniform(0, 280), canvas.rng.uniform(0.3, 1), 0xDDE4FF
        )
    draw_sun(canvas, 500, 130, 30, 0xF5F2DC)
    for x in range(15, WIDTH, 44):
        top = canvas.rng.uniform(340, 470)
        canvas.fill_rectangle(x, top, 545, 21, scale_color(0x2A3160, canvas.rng.uniform(0.75, 1.2)))
        for y in range(round(top) + 10, 530, 17):
            for offset_x in (-11, 0, 11):
                if canvas.rng.uniform(0, 1) < 0.3:
                    canvas.fill_rectangle(x + offset_x, y, y + 6, 2, 0xD9B877)
    steel_color = 0xF0603A
    for start, end, vertex_x in ((-60, 300, -60), (300, 660, 480), (660, 1020, 1020)):
        xs = np.linspace(start, end, 16)
        cable = np.column_stack([xs, 430 - 265 * ((xs - vertex_x) / np.abs(xs - vertex_x).max()) ** 2])
        for cable_x, cable_y in cable.tolist():
            canvas.draw_polyline([(cable_x, cable_y), (cable_x, 455)], scale_color(steel_color, 0.85), 1)
        canvas.draw_polyline(cable, steel_color, 4)
        for cable_x, cable_y in cable.tolist():
            canvas.fill_circle(cable_x, cable_y - 3, 3, 0xFFF3C4)
    for x in (300, 660):
        for top, bottom in ((175, 235), (235, 305), (305, 385)):
            canvas.draw_polyline(
                [(x - 26, top), (x + 26, bottom), (x - 26, bottom), (x + 26, top), (x - 26, top)], steel_color, 5
            )
        for offset_x in (-28, 28):
            canvas.fill_polygon(
                make_trapezoid(x + offset_x, 150, 510, 7, 11), scale_color(steel_color, 1 - offset_x / 200)
            )
            canvas.fill_polygon(make_trapezoid(x + offset_x, 122, 150, 0, 10), _LAMPLIGHT)
        canvas.draw_masonry(make_trapezoid(x, 495, 548, 50, 60), 0xB9A79A)
    canvas.draw_polyline([(x, 458 + 22 * (x // 20 % 2)) for x in range(0, WIDTH + 1, 20)], steel_color, 3)
    for y in (456, 482):
        canvas.draw_polyline([(0, y), (WIDTH, y)], scale_color(steel_color, 0.9), 5)
    canvas.draw_water(545, 0x14204A)
    canvas.fill_rectangle(470, 562, 592, 52, _CREAM)
    canvas.fill_polygon(make_trapezoid(480, 590, 614, 88, 70), 0x8F2F35)
    canvas.fill_rectangle(492, 534, 562, 9, 0xF2B134)
    for x in range(432, 515, 19):
        canvas.fill_rectangle(x, 570, 582, 5, _DARK)


def draw_clock_tower(canvas: Canvas) -> None:
    draw_sky(canvas, [0x6F9FD8, 0xC9D8E8, 0xFFE2B0])
    for x, top, wall_color in ((55, 420, 0x7FA8A0), (175, 380, 0xE9B44C), (320, 435, 0xD9776B)):
        _draw_house(canvas, x, top, 630, 66, wall_color, 0x9C4A32)
    for x, top, wall_color in ((640, 400, 0x7D9CC9), (775, 445, 0xF0DDBE), (905, 390, 0xC98BA3)):
        _draw_house(canvas, x, top, 630, 66, wall_color, 0x6B4A44)
    canvas.draw_masonry(make_trapezoid(480, 200, 630, 70, 78), 0xD9A866)
    canvas.draw_masonry(make_trapezoid(480, 135, 200, 54, 54), 0xE8C690)
    canvas.draw_roof(480, 45, 135, 2, 66, 0x3F9C88)
    canvas.fill_circle(480, 40, 7, 0xE9B44C)
    for x in (448, 480, 512):
        canvas.fill_polygon(make_arch(x, 148, 194, 10), _DARK)
    for y in (196, 345, 490):
        canvas.fill_rectangle(480, y, y + 9, 84, _CREAM)
        for x in range(408, 560, 18):
            canvas.fill_rectangle(x, y + 10, y + 19, 4, 0x6B4A2E)
    for radius, color in ((62, 0x3A2C22), (56, 0xE9B44C), (51, 0xFFFBEE)):
        canvas.fill_circle(480, 280, radius, color)
    for inner, outer in zip(
        make_arc(480, 280, 37, 37, point_count=13), make_arc(480, 280, 47, 47, point_count=13), strict=True
    ):
        canvas.draw_polyline([inner, outer], _DARK, 4)
    canvas.draw_polyline([(458, 264), (480, 280), (512, 256)], _DARK, 5)
    for x in (448, 512):
        canvas.draw_window(x, 388, 462, 15, 0x2B4468, _CREAM)
    canvas.draw_window(480, 535, 628, 32, 0x5A3220, _CREAM)
    canvas.draw_masonry(make_trapezoid(480, 630, HEIGHT, 480, 480), 0xA39A94, (26, 11), 0.1)
    for left, right in ((120, 405), (555, 850)):
        garland = make_arc((left + right) / 2, 505, (right - left) / 2 + 20, 55, 210, 330, 12)
        canvas.draw_polyline(garland, _DARK, 1)
        for index, (x, y) in enumerate(garland):
            canvas.fill_polygon(make_trapezoid(x, y, y + 20, 9, 0), (0xD7263D, 0xFFFFFF, 0x1B6CA8)[index % 3])
    for x in (270, 700):
        canvas.draw_polyline([(x, 685), (x, 590)], _DARK, 5)
        canvas.fill_polygon(make_trapezoid(x, 565, 592, 13, 7), _LAMPLIGHT)
        canvas.fill_polygon(make_trapezoid(x, 551, 565, 1, 17), _DARK)
    draw_birds(canvas, 680, 190, 0x4A4A5A)


def draw_temple(canvas: Canvas) -> None:
    draw_sky(canvas, [0xE79AA8, 0xF9CDB8, 0xFFF0D6])
    draw_sun(canvas, 270, 215, 58, 0xE8574A)
    canvas.fill_polygon(make_trapezoid(745, 235, 560, 34, 380), 0x9B8FB5)
    canvas.fill_polygon(
        [(711, 235), (779, 235), (862, 313), (800, 292), (778, 325), (738, 290), (690, 322), (632, 309)], _CREAM
    )
    draw_ridge(canvas, 490, 28, 0x7E8AA3, 0.45)
    draw_ridge(canvas, 565, 12, 0x4F7566)
    for story in range(5):
        floor, half_width = 565 - 84 * story, 104 - 15 * story
        canvas.fill_rectangle(480, floor - 62, floor, half_width, _CREAM)
        posts = np.linspace(480 - half_width, 480 + half_width, 6 - story // 2)
        for x in posts.tolist():
            canvas.fill_rectangle(x, floor - 62, floor, 5, 0xC0302B)
        for bay, x in enumerate(((posts[1:] + posts[:-1]) / 2).tolist()):
            canvas.draw_window(x, floor - 42, floor - 12, 7, _LAMPLIGHT if (bay + story) % 3 == 0 else _DARK, 0x6E1F1C)
        _draw_railing(canvas, 466 - half_width, 494 + half_width, floor, 13, 0xC0302B)
        right_eave = np.add([(-25, -90), (10, -72), (40, -66), (66, -74), (46, -52)], (half_width, 0))
        roof = np.vstack([right_eave, right_eave[::-1] * (-1, 1)]) + np.array([480, floor])
        canvas.draw_masonry(roof, 0x2F5560, (8, 20), 0.12)
        for x in (426 - half_width, 534 + half_width):
            canvas.draw_polyline([(x, floor - 60), (x, floor - 42)], _DARK, 1)
            canvas.fill_circle(x, floor - 38, 7, 0xF29E2E)
    canvas.draw_polyline([(480, 140), (480, 58)], 0x9C6F1E, 4)
    for ring in range(5):
        canvas.fill_rectangle(480, 122 - 13 * ring, 126 - 13 * ring, 16 - 2.5 * ring, 0xC99324)
    canvas.draw_masonry(make_trapezoid(480, 566, 606, 150, 170), 0x9D9A96)
    for x, height in ((195, 200), (70, 290), (770, 185), (890, 270)):
        draw_tree(canvas, x, 608, height, 0xF29BB8)
    canvas.draw_water(606, 0x4F8088)


def _draw_house(
    canvas: Canvas, x: float, top: int, bottom: int, half_width: int, wall_color: int, roof_color: int
) -> None:
    canvas.fill_rectangle(x + half_width / 2, top - half_width * 0.8, top, 7, scale_color(roof_color, 0.7))
    canvas.draw_masonry(make_trapezoid(x, top, bottom, half_width, half_width), wall_color, variation=0.04)
    canvas.draw_roof(x, top - half_width * 0.6, top, half_width * 0.55, half_width + 8, roof_color)
    for y in range(top + 16, bottom - 32, 54):
        for offset_fraction in (-0.6, 0, 0.6):
            glass_color = _LAMPLIGHT if canvas.rng.uniform(0, 1) < 0.35 else 0x2E3D55
            canvas.draw_window(x + offset_fraction * half_width, y, y + 28, 8, glass_color, 0xFFFFFF)


def _draw_rock(canvas: Canvas, x: float, y: float, size: float) -> None:
    polygon = make_arc(x, y, size * 1.3, size, -20, 200, 6) + np.array([[canvas.rng.uniform(-7, 7)] for _ in range(6)])
    color = scale_color(0x6A5A6E, canvas.rng.uniform(0.6, 1.1))
    canvas.fill_polygon(polygon, color)
    canvas.fill_polygon([*polygon[2:], (x, y)], blend_colors(color, 0xF7B08A, 0.3))


def _draw_railing(canvas: Canvas, left: float, right: float, bottom: float, height: float, color: int) -> None:
    canvas.draw_polyline([(left, bottom - height), (right, bottom - height)], color, 3)
    for x in np.linspace(left, right, round((right - left) / 15)):
        canvas.draw_polyline([(x, bottom - height), (x, bottom)], color)


def _draw_battlement(canvas: Canvas, x: float, top: float, bottom: float, half_width: float, stone_color: int) -> None:
    for center_x in np.linspace(x - half_width + 10, x + half_width - 10, round(half_width / 17)):
        canvas.fill_rectangle(center_x, top - 18, top, 10, scale_color(stone_color, 0.8))
    canvas.draw_masonry(make_trapezoid(x, top, bottom, half_width, half_width), stone_color)


def _draw_tower(
    canvas: Canvas, x: float, top: int, bottom: int, half_width: int, stone_color: int, roof_color: int
) -> None:
    canvas.draw_masonry(make_trapezoid(x, top, bottom, half_width, half_width + 3), stone_color)
    tip = top - 2.5 * half_width
    canvas.draw_roof(x, tip, top, 1, half_width + 11, roof_color)
    canvas.draw_polyline([(x, tip), (x, tip - 34)], _DARK)
    canvas.fill_polygon([(x, tip - 34), (x + 34, tip - 25), (x, tip - 16)], 0xF2B134)
    for y in range(top + 22, bottom - 50, 68):
        canvas.draw_window(
            x + canvas.rng.uniform(-0.3, 0.3) * half_width, y, y + 30, 7, _DARK, scale_color(stone_color, 0.65)
        )
