"""Write BVH files of a figure whose every angle is known."""

import numpy as np

NAMES = {
    "plain": ("{Side}UpLeg", "{Side}Leg", "{Side}Foot", "{Side}Arm", "{Side}ForeArm", "{Side}Hand"),
    "joints": ("{Side}Hip", "{Side}Knee", "{Side}Ankle", "{Side}Shoulder", "{Side}Elbow", "{Side}Wrist"),
    "spaced": ("Bip01 {S} Thigh", "Bip01 {S} Calf", "Bip01 {S} Foot", "{S} Upper", "{S} Fore", "Bip01 {S} Hand"),
    "terse": ("{s}femur", "{s}tibia", "{s}foot", "{s}humerus", "{s}radius", "{s}wrist"),
}
PERIOD = 1.0


def swing(time, side):
    """The hip's pitch, in degrees. The knee bends by 30 less this, and the elbow by 40."""
    return 20 * np.sin(2 * np.pi * (time / PERIOD + side / 2))


def walk(seconds=4.0, rate=120, speed=1.0, names="plain", up="y", unit=100.0, pieces=((1,), (1,)), girdles=False):
    """Its legs are 0.84 m long. With y up it walks along z, and with z up along x.

    `pieces` are the shares of the bones that make up each upper and each lower segment. With `girdles`, a bone
    leads from the spine to each limb.
    """
    axes = {"y": np.array([(0, 1, 0), (0, 0, 1), (1, 0, 0)]), "z": np.eye(3)}[up]
    pitch = {"y": "Xrotation", "z": "Yrotation"}[up]

    def place(*where):
        return " ".join(f"{value:.6f}" for value in unit * axes @ where)

    def chain(joints, offsets, tip):
        lines, (first, *others) = [], np.array(offsets)
        spine = girdles * (first * (1, 0.1, 1) + (0, 0, 0.05))
        for joint, bones in zip(
            joints, [[spine, first - spine][not girdles :], *map(np.outer, pieces, others)], strict=True
        ):
            for bone in bones[:-1]:
                lines += [f"JOINT bone{len(lines)}", "{", f"OFFSET {place(*bone)}"]
            lines += [f"JOINT {joint}", "{", f"OFFSET {place(*bones[-1])}", f"CHANNELS 1 {pitch}"]
        return [*lines, "End Site", "{", f"OFFSET {place(*tip)}", *"}" * (lines.count("{") + 1)]

    lines = ["HIERARCHY", "ROOT Hips", "{", "OFFSET 0 0 0", "CHANNELS 3 Xposition Yposition Zposition"]
    for side, out in (("Left", 1), ("Right", -1)):
        own = [name.format(Side=side, S=side[0], s=side[0].lower()) for name in NAMES[names]]
        lines += chain(own[:3], [(0, out * 0.1, 0), (0, 0, -0.42), (0, 0, -0.42)], (0.15, 0, -0.05))
        lines += chain(own[3:], [(0, out * 0.2, 0.5), (0, 0, -0.28), (0, 0, -0.24)], (0, 0, -0.1))
    count = round(seconds * rate) + 1
    lines += ["}", "MOTION", f"Frames: {count}", f"Frame Time: {1 / rate:.8f}"]
    for time in np.arange(count) / rate:
        hips = [swing(time, side) for side in range(2)]
        angles = [angle for hip in hips for angle in (-hip, 30 - hip, 2 * hip - 30, hip, -40, 0)]
        lines.append(" ".join([place(speed * time, 0, 0.9), *(f"{angle:.4f}" for angle in angles)]))
    return "\n".join(lines) + "\n"
