"""Names and swatches for colours, whether the data gives them as words or as red, green and blue."""

import colorsys

import numpy as np

BYTE_COLOURS_ABOVE = 2  # noise may take a channel of 0 to 1 a little past 1, but not this far
SWATCHES = {
    "red": "#D62728", "orange": "#FF7F0E", "yellow": "#F2D024", "green": "#2CA02C", "cyan": "#17BECF",
    "blue": "#1F5FD6", "purple": "#8E44AD", "magenta": "#D633C8", "pink": "#F497B6", "brown": "#8C564B",
    "black": "#000000", "grey": "#8C8C8C", "gray": "#8C8C8C", "white": "#FFFFFF",
}  # fmt: skip
# By eye. Each name holds up to so many degrees of hue.
HUES = {
    15: "red", 42: "orange", 72: "yellow", 165: "green", 195: "cyan", 258: "blue", 290: "purple",
    340: "magenta", 360: "red",
}  # fmt: skip
# All that `colour_name` gives. Model files hold places in this list.
COLOUR_NAMES = ["black", "grey", "white"] + [
    f"{shade}{hue}" for shade in ("", "dark ", "light ") for hue in dict.fromkeys(HUES.values())
]
LEAST_CHROMA = 0.2  # the range of a colour's channels, below which it is a grey
DARK_BELOW = 0.58  # of the strongest channel
LIGHT_ABOVE = 0.5  # of the weakest
BLACK_BELOW = 0.25
WHITE_ABOVE = 0.8
WIDEST_NAMED = 0.6  # a region that reaches further along a channel holds colours of several names


def full_scale(channels: np.ndarray) -> int:
    return 255 if np.nanmax(channels, initial=0) > BYTE_COLOURS_ABOVE else 1


def hex_code(rgb: np.ndarray) -> str:
    """Of channels from 0 to 1. A missing one counts as a half."""
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in np.nan_to_num(rgb, nan=0.5).clip(0, 1))


def colour_name(rgb: np.ndarray) -> str:
    """Of channels from 0 to 1."""
    hue, lightness, _ = colorsys.rgb_to_hls(*rgb.clip(0, 1))
    if np.ptp(rgb) >= LEAST_CHROMA:
        name = next(name for end, name in HUES.items() if 360 * hue <= end)
        if rgb.max() < DARK_BELOW:
            return f"dark {name}"
        return f"light {name}" if rgb.min() > LIGHT_ABOVE else name
    if lightness < BLACK_BELOW:
        return "black"
    return "white" if lightness > WHITE_ABOVE else "grey"
