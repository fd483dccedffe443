// Compiled and not run: it holds the declarations to the way that they are used.

import { CubeletError, WasmCube, init, loadVoxBox, type VoxelMesh, type WasmCubeBox } from "cubelet-voxels";

export async function street(bytes: Uint8Array): Promise<VoxelMesh | string> {
  await init();
  try {
    const house: WasmCubeBox = loadVoxBox(bytes);
    const first: WasmCube = house.placeIn(WasmCube.empty(), house.depth + 1, 0, 0, 0);
    const both = house.placeIn(first, house.depth + 1, house.sizeX, 0, 0, -1, 3);
    // @ts-expect-error A target is a cube, and not a box.
    house.placeIn(house, 8, 0, 0, 0);
    // @ts-expect-error A box is immutable.
    house.sizeY = house.sizeZ;
    house.free();
    return both.toBox(house.depth + 1).mesh({ ambientOcclusion: false });
  } catch (error) {
    if (error instanceof CubeletError) return error.kind;
    throw error;
  }
}
