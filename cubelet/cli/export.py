"""Write a scene, a model or a Python game as a static site."""

import argparse
from pathlib import Path

from cubelet.cli import options
from cubelet.cli.messages import result
from cubelet.export.site import export_site


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", help="a scene, a sample, a model, a script, or a package with a __main__.py"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FOLDER", help="the site's folder"
    )
    parser.add_argument("--title", help="the page's (default: a game's app.title, or the source's name)")
    parser.add_argument("--size", type=options.size, metavar="WxH", help="a scene's pixels (default 640x400)")
    options.add_dynamic_resolution(parser)
    parser.add_argument(
        "--assets", type=Path, metavar="DIR", help="the asset root: the folder that holds assets/"
    )
    parser.add_argument(
        "--include",
        action="append",
        default=[],
        metavar="PATTERN",
        help="further files, such as 'levels/*.json', from the source's folder; can be repeated",
    )


def execute(arguments: argparse.Namespace) -> int:
    site = export_site(
        arguments.source,
        arguments.output,
        title=arguments.title,
        size=arguments.size,
        dynamic_resolution=arguments.dynamic_resolution,
        assets=arguments.assets,
        include=arguments.include,
    )
    result("The site publishes these files:")
    for source in site.sources:
        result(f"  {source.relative_to(Path.cwd()) if source.is_relative_to(Path.cwd()) else source}")
    result(f"Wrote {arguments.output / 'index.html'}, a download of {site.size / 1e6:.1f} MB.")
    result("To try it, run `python -m http.server` in that folder.")
    return 0
