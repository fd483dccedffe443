"""Run a scene for others to join, and print its address."""

import argparse
import sys
from pathlib import Path
from typing import get_args

from cubelet.app import App
from cubelet.cli import options
from cubelet.cli.messages import remark, result
from cubelet.play.displays import advise_on
from cubelet_core.physics.backends import EngineName


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", help="a scene, a model or a sample")
    add(
        "--player",
        metavar="ID",
        help='a prefab or a file for each player (default: the prefab "player", or the scene\'s player)',
    )
    add("--max-players", type=options.count, default=32, metavar="N", help="(default 32)")
    add("--seconds", type=options.amount, metavar="S", help="stop after this many")
    options.add_listening(parser)
    add("--physics", type=str.lower, choices=get_args(EngineName), help="beats the scene's engine")
    add("--assets", type=Path, metavar="DIR", help="the asset root: the folder that holds assets/")


def execute(arguments: argparse.Namespace) -> int:
    from cubelet.network.players import PlayerJoined, PlayerLeft
    from cubelet.network.server.server import serve

    host, port, origins = options.listening(arguments)[:3]
    with (
        App.load(arguments.file, physics=arguments.physics, assets=arguments.assets, threads=1) as app,
        serve(
            app, arguments.player, host=host, port=port, origins=origins, max_players=arguments.max_players
        ) as server,
    ):
        app.world.events.subscribe(PlayerJoined, lambda event: remark(f"{event.player.name} has joined."))
        app.world.events.subscribe(PlayerLeft, lambda event: remark(f"{event.player.name} has left."))
        app.step()  # a scene that cannot be played fails before anyone is asked in
        result(server.address)
        sys.stdout.flush()
        remark("Open that address in a browser, or give it to `cubelet join`. Ctrl-C stops the server.")
        advise_on(server.address)
        server.run(arguments.seconds)
    return 0
