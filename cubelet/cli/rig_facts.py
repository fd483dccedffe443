"""What `inspect` tells of a model's nodes, parts, materials and clips."""

from collections.abc import Iterator
from typing import Any

from cubelet_core.assets.model import Model

Facts = dict[str, Any]


def rig_facts(model: Model) -> Facts:
    rig = model.rig
    assert rig is not None
    meshes = {part.node if part.node < len(rig.names) else int(rig.parents[part.node]) for part in rig.parts}
    kinds = {
        "mesh": meshes,
        "joint": set(rig.joint_nodes.tolist()),
        "camera": rig.cameras,
        "light": rig.lights,
    }
    nodes = [
        {
            "index": node,
            "name": rig.names[node],
            "parent": int(rig.parents[node]) if 0 <= rig.parents[node] < len(rig.names) else None,
            "has": [kind for kind, holders in kinds.items() if node in holders],
        }
        for node in sorted(rig.order.tolist())
        if node < len(rig.names)
    ]
    return {
        "nodes": nodes,
        "part_names": [{"mesh": mesh, "material": material} for mesh, material in rig.part_names],
        "materials": list(dict.fromkeys(material for _, material in rig.part_names if material)),
        "morph_targets": list(dict.fromkeys(rig.weight_names)),
        "clips": [{"name": clip.name, "duration": clip.duration} for clip in rig.clips],
    }


def rig_lines(facts: Facts) -> Iterator[str]:
    children: dict[int | None, list[Facts]] = {}
    for node in facts["nodes"]:
        children.setdefault(node["parent"], []).append(node)
    yield from ("", "nodes")
    waiting = [(node, 0) for node in reversed(children.get(None, []))]
    while waiting:
        node, depth = waiting.pop()
        has = f" ({', '.join(node['has'])})" if node["has"] else ""
        yield f"{node['index']:5}  {'  ' * depth}{node['name'] or '-'}{has}"
        waiting += [(child, depth + 1) for child in reversed(children.get(node["index"], []))]
    tables = {
        "parts, with their materials": [
            f"{p['mesh'] or '-'}: {p['material'] or '-'}" for p in facts["part_names"]
        ],
        "clips": [f"{clip['name'] or '-'} ({clip['duration']:.3g} s)" for clip in facts["clips"]],
    }
    for title, rows in tables.items():
        yield from ("", title) if rows else ()
        yield from (f"{index:5}  {row}" for index, row in enumerate(rows))
    if facts["morph_targets"]:
        yield from ("", f"morph targets: {', '.join(facts['morph_targets'])}")
