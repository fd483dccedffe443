"""The two levels' maps, and the scenes that are made of them. North, which is -Z, is up."""

import json
from typing import NamedTuple

from scenes.samples.make_assets.game.land import FLOOR, MARGIN, SUN_SLANT, TILE, VOXEL, Palette
from scenes.samples.make_assets.game.prefabs import FOR_EVER, Json, at, knight, node, prefabs

_METRES = TILE * VOXEL  # of a tile
# What stands on a tile, beside the land's own letters. `g` and `G` are ambushes.
_PREFABS = {
    "@": "hero",
    "*": "gem",
    "$": "gem",
    "h": "heart",
    "K": "key",
    "D": "gate",
    "X": "portal",
    "i": "brazier",
}


class Level(NamedTuple):
    name: str
    goal: str
    tiles: str
    palette: Palette
    sun: Json
    ambient: Json
    has_lava: bool  # or else water


RUINS = Level(
    "ruins",
    "Dig up the key, and open the gate",
    """
    ##########WWWWW###########
    ##########W:X:W###########
    ##########W:::W###########
    #######tWWWWDWWWWt########
    #%%%##..I.i:::i.I..#######
    #%$%%.g...:g:g:....*##*gh#
    #%%%%..*I..:::..I...%%...#
    #%$%##t.....,.....t##%%*.#
    ###########.,.############
    ###*.t#####.,.###t...%%%%#
    ##.gg..###..,..#..g..%%K%#
    #h.~~~..,,,,,,,,,,,,.%%%%#
    #*~~~~.g.#..,g.#t.~~.g%$%#
    ##.~~..*##t.,..##~~~~..###
    ###t..#####%%%####~~*.t###
    ###########%%%############
    #########t..,.*.##########
    ########..*.,...t#########
    ########.~~.@.i..#########
    #########~~....*##########
    """,
    Palette(
        ground=("#6fb544", "#76bb49", "#69ae41"),
        path=("#dcc486", "#d4ba7a", "#dcc486"),
        paving=("#bdb8ac", "#aeaaa0", "#c7c2b5"),
        cliff=("#8c8478", "#7c756b", "#989083"),
        cliff_top=("#4c9440", "#529b44", "#478d3d"),
        masonry=("#c9c3b4", "#b5b0a4", "#d6d0c0", "#a5ad92"),
        specks=("#fff6e0", "#ffd84a", "#8fd05a", "#f58ab0"),
        leaves=("#2f7a3a", "#3f9442", "#62b24c"),
    ),
    sun={"color": [1, 0.92, 0.76], "intensity": 2.5},
    ambient={"color": [0.72, 0.84, 1], "intensity": 1.35},
    has_lava=False,
)
DEEP = Level(
    "deep",
    "Find the key, and take the Ember from the Goblin King",
    """
    ########WWWWWWWWW#########
    ########Wi:::::iW#########
    ########W:::G:::W#########
    ########W:I:::I:W#########
    ########W:g:::g:W#########
    ########Wi:::::iW#########
    ########WWWWDWWWW#########
    #%%%%####h.i:i.*####*gt###
    #%K%%t.#t...:...##~~..g*##
    #%%%.g..%%..,.g.%%.~~.g.h#
    #%$.i.~~%%.g,...%%..i.~~##
    ##.g..~~##..,..t###g..~~*#
    ##*..h~###~~,~~####%%$%###
    ##########~~,~~~####%%####
    #########~~~,~~~##########
    #########t.g,.*.##########
    ##########..,..t##########
    ##########*.@.i###########
    """,
    Palette(
        ground=("#4c486b", "#484366", "#504c70"),
        path=("#686386", "#615c7e", "#686386"),
        paving=("#625f7e", "#565371", "#6a6686"),
        cliff=("#3c385e", "#332f52", "#433f68"),
        cliff_top=("#23203e", "#262342", "#201e39"),
        masonry=("#605b7a", "#534e6d", "#696483", "#4c4866"),
        specks=("#7fd8ee", "#574e70", "#b48cf0", "#574e70"),
        leaves=(),
        firelight=(165, 78, -8),
    ),
    sun={"color": [1, 0.86, 0.8], "intensity": 1.9},
    ambient={"color": [0.85, 0.8, 1], "intensity": 1.3},
    has_lava=True,
)


def scene(level: Level) -> Json:
    camera = {"mode": "third_person", "followTarget": "Hero", "followOffset": [0, 13, 10.5], "fov": 38}
    camera |= {"focusOffset": [0, 0.8, -0.6], "avoidWalls": False, "far": 40}
    camera |= {"enableSmoothing": True, "smoothingSpeed": 7, "rotationSmoothing": 30}
    goal = {"field": "UiNode.opacity", "to": 0, "delay": 5, "despawn": True}
    entities = [
        node("Camera", Camera=camera),
        *_land(level),
        *_furniture(level),
        node(
            "Status",
            node(
                "Health",
                UiNode={"width": 280, "height": 26},
                UiBar={"color": "#e8404a"},
                UiText={"text": "♥", "size": 20},
            ),
            node("Purse", UiText={"bold": True, "color": "#9ff0ff"}),
            UiNode={"anchor": "top_left", "margin": 24},
            UiColumn={"gap": 6},
        ),
        node(
            "Goal",
            UiNode={"anchor": "bottom", "margin": 48, "padding": 14},
            UiPanel={},
            UiText={"text": level.goal},
            Tween=goal,
        ),
    ]
    return {"prefabs": prefabs(), "entities": entities}


def title() -> Json:
    """The knight before the first level's gate."""
    hero = knight()
    hero["components"]["Transform"] = {"position": [25.4, 0, 11.2], "rotation": [0, 55, 0]}
    sky = {"zenith": "#4a86d8", "horizon": "#d5e6f2", "ground": "#d5e6f2"}
    camera = {"lookAt": [24.7, 1.3, 11], "fov": 36, "far": 50, "sky": sky, "fog": {"near": 14, "far": 50}}
    keys = "Run with W A S D, and dash with K\nStrike and dig with Space or a click\nEscape pauses, and saves"
    menu = node(
        "Title",
        node("Name", UiText={"text": "Emberdeep", "size": 72, "bold": True, "color": "#ffc24a"}),
        node("New game", UiButton={"scene": "ruins.json"}, UiText={"text": "New game"}),
        node("Continue", UiButton={"action": "load"}, UiText={"text": "Continue"}),
        node("Quit", UiButton={"action": "quit"}, UiText={"text": "Quit"}),
        node("Keys", UiText={"text": keys, "size": 19, "align": "center", "color": "#d0d6e4"}),
        UiNode={"anchor": "left", "margin": 70, "padding": 32},
        UiPanel={},
        UiColumn={},
        UiMenu={"backdrop": "#00000000"},
    )
    props = [entity for entity in _furniture(RUINS) if entity["name"] in ("Brazier", "Gate")]
    return {
        "prefabs": [prefab for prefab in prefabs() if prefab["id"] in ("brazier", "gate")],
        "entities": [
            node("Camera", Transform=at(25.6, 1.7, 17), Camera=camera),
            *_land(RUINS, casts_shadows=True),
            *props,
            hero,
            menu,
        ],
    }


def encode(document: Json) -> bytes:
    """With a line for each prefab and entity. Children become entities that name their parent."""

    def flat(entity: Json, parent: Json) -> list[Json]:
        own = {"name": entity["name"]} | parent | {"components": entity["components"]}
        return [
            own,
            *(each for child in entity.get("children", ()) for each in flat(child, {"parent": own["name"]})),
        ]

    lists = document | {"entities": [each for entity in document["entities"] for each in flat(entity, {})]}
    lines = {key: ",\n  ".join(json.dumps(item, ensure_ascii=False) for item in lists[key]) for key in lists}
    return ("{" + ",\n".join(f'"{key}": [\n  {text}\n]' for key, text in lines.items()) + "}\n").encode()


def _land(level: Level, casts_shadows: bool = False) -> list[Json]:
    """The middle of the tile in column x and row z is at (2x, 0, 2z)."""
    corner = at(-(MARGIN + 0.5) * _METRES, -FLOOR * VOXEL, -(MARGIN + 0.5) * _METRES)
    cells = {"voxelSize": VOXEL, "originMode": "raw"}
    ground, earth = ({"modelPath": f"voxels/{level.name}{part}.cubebox"} | cells for part in ("", "_earth"))
    sun = {"directionX": -SUN_SLANT[0], "directionZ": -SUN_SLANT[1], "castShadow": casts_shadows} | level.sun
    fluid = {"shader": "unlit", "color": "#ffffff", "textureRepeatX": 11, "textureRepeatY": 10}
    fluid["albedoTexture"] = "textures/lava.png" if level.has_lava else "textures/water.png"
    pool = node(
        "Pools",
        Transform={"position": [26, -0.12, 20], "rotation": [-90, 0, 0], "scale": [56, 48, 1]},
        MeshRenderer={"meshId": "plane", "material": fluid, "castShadows": False},
        Tween={"field": "Transform.position", "to": [27, -0.12, 20], "duration": 4, "easing": "sine_in_out"}
        | FOR_EVER,
        **({"Lava": {}} if level.has_lava else {}),
    )
    return [
        node("Sun", Light=sun),
        node("Sky", Light={"lightType": "ambient"} | level.ambient),
        node("Ground", Transform=corner, CubeObject=ground, Collider={}),
        node("Earth", Transform=corner, CubeObject=earth, Collider={}),
        pool,
    ]


def _furniture(level: Level) -> list[Json]:
    entities = []
    for row, tiles in enumerate(level.tiles.split()):
        for column, tile in enumerate(tiles):
            x, z = column * _METRES, row * _METRES
            place = {"position": [x, 0, z]}
            if prefab := _PREFABS.get(tile):
                entities.append(node(prefab.title(), Transform=place, PrefabInstance={"prefabId": prefab}))
            if tile == "@":
                entities.append(node("Start", Transform=place, Start={}))
            elif tile in "gG":
                ambush = {"prefab": "king", "distance": 6.5} if tile == "G" else {}
                entities.append(node("Ambush", Transform=place, Ambush=ambush))
    return entities
