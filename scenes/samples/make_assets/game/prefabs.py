"""What the levels are furnished with, in the scene format."""

from typing import Any

Json = dict[str, Any]

FOR_EVER = {"repeat": -1, "yoyo": True}  # of a tween
_HERO_LAYER, _GOBLIN_LAYER = 1, 2
_FLASH = {"emissive": "#ff3020", "emissiveIntensity": 0}  # a blow turns it up


def node(name: str, *children: Json, **components: Json) -> Json:
    return {"name": name, "components": components} | ({"children": list(children)} if children else {})


def at(x: float, y: float, z: float, scale: float = 1) -> Json:
    return {"position": [x, y, z], "scale": [scale] * 3}


def model(name: str) -> Json:
    return {"modelPath": f"models/{name}.glb"}


def knight() -> Json:
    """The hero's looks."""
    trail = {"rate": 1500, "duration": 0.2, "time": 1, "speed": 0, "lifetime": 0.16, "box": [0, 0, 0.6]}
    trail |= {"size": [0.24, 0.05], "color": "#7fc4ff", "opacity": [0.5, 0], "blend": "additive"}
    sword = node(
        "Sword",
        node("Trail", Transform=at(0, 0, 0.75), ParticleEmitter=trail),
        Transform={"rotation": [-20, 0, 0]},
        MeshRenderer=model("sword"),
    )
    hand = node("Hand", sword, ModelNode={"node": "hand.r"})
    return node("Hero", hand, MeshRenderer=model("knight") | {"material": _FLASH}, Animator={"clip": "Idle"})


def _shadow(width: float) -> Json:
    """A disc, since the levels' lights cast none."""
    dark = {"shader": "unlit", "color": "#0a0a20", "opacity": 0.35}
    flat = {"position": [-0.1, 0.01, -0.08], "scale": [width, 0.01, width]}
    return node("Shadow", Transform=flat, MeshRenderer={"meshId": "cylinder", "material": dark})


def _hero() -> Json:
    hero = knight()
    hero["children"].append(_shadow(0.9))
    walker = {"height": 1.7, "radius": 0.35, "middleHeight": 0.85, "maxSpeed": 6, "jumpStrength": 0}
    hero["components"] |= {
        "CharacterController": walker
        | {"controlMode": "manual", "faceMovement": True, "lookYaw": 0, "facingSpeed": 1080},
        "Collider": {"layer": _HERO_LAYER, "mask": [0]},
        "Fighter": {"health": 10, "fullHealth": 10, "reach": 1.35, "windup": 0.1, "recovery": 0.26},
        "Hero": {},
    }
    return hero


def _goblin(name: str, size: float, speed: float, fighter: Json, **goblin: object) -> Json:
    above = {"anchor": "bottom", "worldOffset": [0, 2.1 * size, 0], "width": 60 * size, "height": 8}
    walker = {"height": 1.6 * size, "radius": 0.4 * size, "middleHeight": 0.8 * size, "maxSpeed": speed}
    return node(
        name.title(),
        node("Bar", UiNode=above, UiBar={"color": "#ff5a4a", "radius": 3}),
        _shadow(0.95),
        Transform=at(0, 0, 0, size),
        MeshRenderer=model(name) | {"material": _FLASH},
        Animator={"clip": "Run"},
        CharacterController=walker,
        Collider={"layer": _GOBLIN_LAYER, "mask": [0, _GOBLIN_LAYER]},
        NavigationAgent={"target": "Hero", "stopDistance": 1.3 * fighter["reach"], "maxDetour": 16},
        Fighter=fighter | {"fullHealth": fighter["health"]},
        Goblin=goblin,
    )


def _pickup(kind: str, color: str, size: float, looks: Json | None = None, *more: Json) -> Json:
    shiny = {"color": color, "roughness": 0.3, "emissive": color, "emissiveIntensity": 0.35}
    bob = {"field": "Transform.position", "to": [0, 0.85, 0], "easing": "sine_in_out"} | FOR_EVER
    spin = {"field": "Transform.rotation.y", "to": 360, "duration": 2.5, "repeat": -1, "tracks": [bob]}
    glints = {
        "rate": 5,
        "time": 2,
        "radius": 0.5,
        "spread": 10,
        "speed": 0.9,
        "lifetime": 1.8,
        "color": color,
    }
    glints |= {"size": [0.1, 0.3, 0], "opacity": 1, "blend": "additive"}
    return node(
        kind.title(),
        node(
            "Looks",
            Transform=at(0, 0.6, 0, size),
            MeshRenderer=(looks or {}) | {"material": shiny},
            Tween=spin,
        ),
        node("Glints", Transform=at(0, 0.6, 0), ParticleEmitter=glints),  # they rise out of the earth too
        _shadow(0.45),
        *more,
        Collider={
            "isTrigger": True,
            "colliderType": "sphere",
            "size": {"radius": 0.8},
            "mask": [_HERO_LAYER],
        },
        Pickup={"kind": kind},
    )


def _fire(height: float, colors: list[str], radius: float = 0.2) -> Json:
    flames = {"rate": 200 * radius, "time": 1, "spread": 12, "radius": radius, "lifetime": [0.5, 0.9]}
    flames |= {"size": [0.75, 0.1], "color": colors, "opacity": [0, 0.8, 0], "blend": "additive"}
    return node("Fire", Transform=at(0, height, 0), ParticleEmitter=flames)


def _burst(name: str, **emitter: object) -> Json:
    return node(name, ParticleEmitter={"despawn": True, "lifetime": [0.3, 0.7], "opacity": 1} | emitter)


def prefabs() -> list[Json]:
    falling = {"gravity": [0, -14, 0], "shape": "square", "spin": [-400, 400]}
    flame, glow = ["#ffd24a", "#ff4a10"], {"shape": "soft", "size": 3, "blend": "additive", "opacity": 0.2}
    roots = {
        "hero": _hero(),
        "goblin": _goblin("goblin", 0.85, 4.2, {"health": 3, "reach": 1, "windup": 0.5, "recovery": 0.4}),
        "king": _goblin(
            "king",
            1.7,
            3.4,
            {"health": 14, "damage": 3, "reach": 1.7, "windup": 0.72, "recovery": 0.58},
            isSteady=True,
            loot="ember",
        ),
        "gem": _pickup("gem", "#37e0ff", 0.7, {"meshId": "octahedron"}),
        "heart": _pickup("heart", "#ff3b5c", 0.7, {"meshId": "heart"}),
        "key": _pickup("key", "#ffc933", 0.9, model("key")),
        "ember": _pickup("ember", "#ff8a1e", 1, {"meshId": "icosahedron"}, _fire(0.8, flame, 0.45)),
        "gate": node(
            "Gate", MeshRenderer=model("gate"), Collider={}, RigidBody={"bodyType": "kinematic"}, Gate={}
        ),
        "portal": node(
            "Portal",
            _fire(0.2, ["#2a70c0", "#5a1cd0"], 0.7),
            Collider={
                "isTrigger": True,
                "colliderType": "sphere",
                "size": {"radius": 1},
                "mask": [_HERO_LAYER],
            },
            Portal={"level": "deep.json"},
        ),
        "brazier": node(
            "Brazier",
            _fire(1.15, flame),
            _shadow(0.95),
            node("Glow", Transform=at(0, 1.4, 0), Billboard=glow | {"color": "#ff8a2a"}),
            MeshRenderer=model("brazier"),
            Collider={"colliderType": "cylinder"},
        ),
        "warning": node(
            "Warning",
            Transform={"scale": [0.5, 0.04, 0.5]},
            MeshRenderer={
                "meshId": "cylinder",
                "material": {"shader": "unlit", "color": "#ff2a1a", "opacity": 0.45},
            },
        ),
        "sparks": _burst(
            "Sparks", burst=26, speed=[3, 7], size=[0.16, 0], color=["#ffffff", "#ffb030"], **falling
        ),
        "clods": _burst(
            "Clods",
            burst=40,
            speed=[2, 6],
            radius=0.8,
            spread=60,
            size=[0.26, 0.05],
            color=["#c98a45", "#6e421e"],
            **falling,
        ),
        "smoke": _burst(
            "Smoke",
            burst=24,
            speed=[1, 4],
            radius=0.4,
            drag=4,
            size=[0.7, 1.3],
            color="#e8e2f0",
            opacity=[0.7, 0],
        ),
        "glitter": _burst(
            "Glitter", burst=30, speed=[2, 5], drag=3, size=[0.35, 0], color="#fff2a8", blend="additive"
        ),
    }
    return [{"id": name, "root": root} for name, root in roots.items()]
