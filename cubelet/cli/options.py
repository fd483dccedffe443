"""The options that commands share."""

import argparse
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from components.camera import CameraMode, Stereo, StereoLayout
from cubelet.app import App
from cubelet.play.displays import DisplayName, Listening
from cubelet_core.assets.upright import UpAxis
from cubelet_core.display.terminal.modes import Colors, Style
from cubelet_core.physics.backends import EngineName
from cubelet_core.raster.renderer import RendererName
from systems.hud import OVERLAYS


def add_shared(parser: argparse.ArgumentParser, *, with_files: bool = True) -> None:
    parser.add_argument(
        "--size", type=size, default=(320, 240), metavar="WxH", help="pixels (default 320x240)"
    )
    parser.add_argument(
        "--physics", type=str.lower, choices=get_args(EngineName), help="beats the scene's engine"
    )
    parser.add_argument(
        "--camera", type=str.lower, choices=get_args(CameraMode), help="beats the camera's mode"
    )
    if with_files:
        parser.add_argument(
            "--assets", type=Path, metavar="DIR", help="the asset root: the folder that holds assets/"
        )
        parser.add_argument(
            "--up", type=str.lower, choices=get_args(UpAxis), help="the axis that is up in a model's file"
        )
    parser.add_argument(
        "--renderer", type=str.lower, choices=get_args(RendererName), default="cpu", help="(default cpu)"
    )
    parser.add_argument("--threads", type=count, metavar="N", help="for drawing (default: one per processor)")


def add_playing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--display",
        type=str.lower,
        choices=get_args(DisplayName),
        default="auto",
        help="default: a window, or the terminal where there is no screen; web streams to a browser",
    )
    parser.add_argument("--frames", type=count, metavar="N", help="stop after this many")
    parser.add_argument("--fps", type=amount, default=60, metavar="N", help="default 60; 0 is uncapped")
    add_dynamic_resolution(parser)
    parser.add_argument("--fullscreen", action="store_true", help="fill the screen; F11 switches")


def add_dynamic_resolution(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dynamic-resolution",
        type=amount,
        metavar="FPS",
        help="draw smaller frames when need be, to hold this rate (default: 30 in a browser, else 0 for off)",
    )


def add_listening(parser: argparse.ArgumentParser) -> None:
    add, default = parser.add_argument, Listening()
    add("--host", default=default.host, help=f"listen here (default {default.host}: this machine alone)")
    add("--port", type=count, default=default.port, metavar="N", help="(default: any that is free)")
    add(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let another site's pages connect, as in https://example.org; it can be repeated",
    )


def listening(arguments: argparse.Namespace) -> Listening:
    return Listening(arguments.host, arguments.port, tuple(arguments.allow_origin))


def check_listening(arguments: argparse.Namespace) -> None:
    if listening(arguments) != Listening() and arguments.display != "web":
        arguments.parser.error("--host, --port and --allow-origin go with --display web")


def add_stereo(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--stereo", type=str.lower, choices=get_args(StereoLayout), help="draw two eyes")
    add("--eye-distance", type=amount, metavar="M", help="metres (default: a thirtieth of the convergence)")
    add("--convergence", type=amount, metavar="M", help="metres ahead at which the eyes' pictures agree")


def stereo(arguments: argparse.Namespace) -> Stereo | None:
    if arguments.stereo is None and (arguments.eye_distance, arguments.convergence) != (None, None):
        arguments.parser.error("--eye-distance and --convergence go with --stereo")
    return (
        Stereo(arguments.stereo, arguments.eye_distance, arguments.convergence) if arguments.stereo else None
    )


def add_time(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--time", type=amount, default=0.0, metavar="S", help="seconds to simulate first")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clip", metavar="NAME", help="play this clip of the models; a name or an index")
    parser.add_argument(
        "--use",
        type=_objects,
        default=(),
        metavar="NAME,...",
        help="the models' own cameras, lights, or both",
    )


def add_looks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overlay",
        type=_overlays,
        action="extend",
        default=[],
        metavar="NAME,...",
        help=f"draw over the picture: {', '.join(OVERLAYS)}",
    )
    parser.add_argument(
        "--style", type=str.lower, choices=get_args(Style), help="for a terminal (default: its best)"
    )
    parser.add_argument(
        "--colors", type=str.lower, choices=get_args(Colors), help="for a terminal (default: its best)"
    )


def load_app(
    file: str | Path, arguments: argparse.Namespace, kind: type[App] = App, components: Iterable[type] = ()
) -> App:
    return kind.load(
        file,
        size=arguments.size,
        physics=arguments.physics,
        assets=arguments.assets,
        camera=arguments.camera,
        renderer=arguments.renderer,
        threads=arguments.threads,
        components=components,
        up=arguments.up,
    )


def amount(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def _overlays(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    if not names or not set(names) <= set(OVERLAYS):
        raise argparse.ArgumentTypeError(f"expected some of {', '.join(OVERLAYS)}, not {text!r}")
    return names


def _objects(text: str) -> tuple[str, ...]:
    names = tuple(sorted(set(text.lower().replace(",", " ").split())))
    if not names or not set(names) <= {"cameras", "lights"}:
        raise argparse.ArgumentTypeError(f"expected cameras, lights or both, not {text!r}")
    return names


def size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"0*([1-9]\d{0,9})\s*[xX\u00d7]\s*0*([1-9]\d{0,9})", text.strip())
    if not match:
        raise argparse.ArgumentTypeError(f"expected a width and a height such as 640x480, not {text!r}")
    return int(match[1]), int(match[2])
