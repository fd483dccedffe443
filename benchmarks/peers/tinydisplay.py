"""Panda3D's tinydisplay: nearest texel, no mipmaps, light per vertex."""

import numpy as np

from benchmarks import workloads
from benchmarks.workloads import Batch, Workload
from cubelet_core.arrays import Array


class Tinydisplay:
    def __init__(self, workload: Workload, batches: list[Batch]) -> None:
        import panda3d.core as p3d

        p3d.loadPrcFileData("", "coordinate-system yup-right\nnotify-level fatal\ntextures-power-2 none")
        self._p3d, self._workload, self._size = p3d, workload, workload.app.size
        pipe = p3d.GraphicsPipeSelection.getGlobalPtr().makePipe("TinyOffscreenGraphicsPipe", "p3tinydisplay")
        self._engine = p3d.GraphicsEngine.getGlobalPtr()
        properties = p3d.FrameBufferProperties()
        properties.setRgbColor(True)
        properties.setDepthBits(16)
        window, flags = p3d.WindowProperties.size(*self._size), p3d.GraphicsPipe.BFRefuseWindow
        self._buffer = self._engine.makeOutput(pipe, "frame", 0, properties, window, flags)
        self._buffer.setClearColorActive(True)
        self._buffer.setClearColor((*workloads.BACKGROUND, 1))
        self._picture = p3d.Texture()
        self._buffer.addRenderTexture(self._picture, p3d.GraphicsOutput.RTMCopyRam)

        self._root = p3d.NodePath("root")
        lens = p3d.PerspectiveLens()
        lens.setAspectRatio(self._size[0] / self._size[1])
        lens.setMinFov(workloads.FOV)
        lens.setNearFar(workloads.NEAR, workloads.FAR)
        self._camera = self._root.attachNewNode(p3d.Camera("camera", lens))
        self._buffer.makeDisplayRegion().setCamera(self._camera)
        sun, ambient = p3d.DirectionalLight("sun"), p3d.AmbientLight("ambient")
        sun.setDirection(workloads.SUN)
        for light, share in ((sun, workloads.SUN_SHARE), (ambient, workloads.AMBIENT_SHARE)):
            light.setColor((share, share, share, 1))
            self._root.setLight(self._root.attachNewNode(light))
        self._nodes = [(batch, self._add(batch)) for batch in batches]

    def _add(self, batch: Batch) -> object:
        p3d, layout = self._p3d, self._p3d.GeomVertexFormat()
        columns = [("vertex", p3d.Geom.CPoint, batch.positions), ("normal", p3d.Geom.CNormal, batch.normals)]
        if batch.colors is None:
            columns.append(("texcoord", p3d.Geom.CTexcoord, batch.uvs))
        else:
            columns.append(("color", p3d.Geom.CColor, np.sqrt(batch.colors)))
        for name, contents, array in columns:
            layout.addArray(p3d.GeomVertexArrayFormat(name, array.shape[1], p3d.Geom.NTFloat32, contents))
        vertices = p3d.GeomVertexData("mesh", p3d.GeomVertexFormat.registerFormat(layout), p3d.Geom.UHStatic)
        for number, (_, _, array) in enumerate(columns):
            vertices.modifyArrayHandle(number).copyDataFrom(array)
        triangles = p3d.GeomTriangles(p3d.Geom.UHStatic)
        triangles.setIndexType(p3d.Geom.NTUint32)
        triangles.modifyVertices().modifyHandle().copyDataFrom(batch.indices)
        geom, node = p3d.Geom(vertices), p3d.GeomNode("mesh")
        geom.addPrimitive(triangles)
        geom.setBounds(p3d.OmniBoundingVolume())  # so that moving vertices are not measured again
        node.addGeom(geom)
        path = self._root.attachNewNode(node)
        if batch.colors is None:
            texture = p3d.Texture()
            texture.setup2dTexture(*batch.image.shape[1::-1], p3d.Texture.TUnsignedByte, p3d.Texture.FRgb)
            texture.setRamImageAs(np.ascontiguousarray(batch.image[..., :3]), "RGB")
            texture.setMinfilter(p3d.SamplerState.FTNearest)
            texture.setMagfilter(p3d.SamplerState.FTNearest)
            path.setTexture(texture)
        else:
            path.setAttrib(p3d.ColorAttrib.makeVertex())
        return node

    def render(self, frame: int) -> Array:
        if self._workload.sway is not None:
            for batch, node in self._nodes:
                vertices = node.modifyGeom(0).modifyVertexData()
                vertices.modifyArrayHandle(0).copyDataFrom(self._workload.moved(batch, frame))
        self._camera.setPos(*workloads.eye(frame))
        self._camera.lookAt(*workloads.TARGET)
        self._engine.renderFrame()
        pixels = np.frombuffer(self._picture.getRamImage(), np.uint8).reshape(*self._size[::-1], -1)
        return pixels[::-1, :, 2::-1]

    def close(self) -> None:
        self._engine.removeWindow(self._buffer)
