"""Small mesh files. Each holds the same 2 x 1 rectangle in z = 0, facing +Z."""

import struct

CORNERS = [(0, 0, 0), (2, 0, 0), (2, 1, 0), (0, 1, 0)]
TRIANGLES = [(0, 1, 2), (0, 2, 3)]
VERTICES = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS)
OBJ = f"{VERTICES}f 1 2 3 4\n"
TEXTURED_OBJ = f"mtllib a.mtl\n{VERTICES}vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nusemtl paint\nf 1/1 2/2 3/3 4/4\n"


def text_stl():
    facets = (
        "facet normal 0 0 0\n outer loop\n"
        + "".join("  vertex {} {} {}\n".format(*CORNERS[corner]) for corner in triangle)
        + " endloop\nendfacet\n"
        for triangle in TRIANGLES
    )
    return f"solid plate\n{''.join(facets)}endsolid plate\n"


def binary_stl(header=b"", count=2):
    facets = (
        struct.pack("<12fH", 0, 0, 0, *(part for corner in triangle for part in CORNERS[corner]), 0)
        for triangle in TRIANGLES
    )
    return header.ljust(80) + struct.pack("<I", count) + b"".join(facets)


def ply(format="ascii", faces=((0, 1, 2, 3),), color=(255, 0, 0), vertex_count=4):
    header = (
        f"ply\nformat {format} 1.0\nelement vertex {vertex_count}\n"
        "property float x\nproperty float y\nproperty float z\n"
        "property uchar red\nproperty uchar green\nproperty uchar blue\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    rows = [("3f3B", (*corner, *color)) for corner in CORNERS]
    rows += [(f"B{len(face)}i", (len(face), *face)) for face in faces]
    if format == "ascii":
        return (header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)).encode()
    order = ">" if "big" in format else "<"
    return header.encode() + b"".join(struct.pack(order + layout, *row) for layout, row in rows)


def collada(up="Y_UP", metres=1, places=((0, 0, 0),)):
    nodes = "".join(
        f"""<node id="n{number}"><translate>{x} {y} {z}</translate>
        <instance_geometry url="#plate"><bind_material><technique_common>
        <instance_material symbol="paint" target="#red"/></technique_common></bind_material>
        </instance_geometry></node>"""
        for number, (x, y, z) in enumerate(places)
    )
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="{metres}" name="unit"/><up_axis>{up}</up_axis></asset>
<library_effects><effect id="glow"><profile_COMMON><technique sid="common">
<lambert><diffuse><color>1 0 0 1</color></diffuse></lambert>
</technique></profile_COMMON></effect></library_effects>
<library_materials><material id="red"><instance_effect url="#glow"/></material></library_materials>
<library_geometries><geometry id="plate"><mesh>
<source id="xyz"><float_array id="numbers" count="12">0 0 0 2 0 0 2 1 0 0 1 0</float_array>
<technique_common><accessor source="#numbers" count="4" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="corners"><input semantic="POSITION" source="#xyz"/></vertices>
<triangles count="2" material="paint"><input semantic="VERTEX" source="#corners" offset="0"/>
<p>0 1 2 0 2 3</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene>
</COLLADA>
"""
