// Lengths are in cells, with Y up. Cell c spans c to c + 1.

export interface InitOptions {
  /** What `loadPyodide` gave you, to share it or to choose its `indexURL`. By default one is started. */
  pyodide?: object;
  /** The URL or path of NumPy's wheel. By default the one in `dist/`. */
  numpy?: string;
}

/** Start Python. Everything else needs this to have finished. Later calls give the first one's promise. */
export function init(options?: InitOptions): Promise<void>;

/** What a MagicaVoxel file shows at frame 0. */
export function loadVoxBox(bytes: Uint8Array): WasmCubeBox;

/** A faulty file or argument, or one past a limit. */
export class CubeletError extends Error {
  private constructor();
  readonly kind: "AssetError" | "InvalidValueError" | "LimitError";
}

/** An immutable octree. It stores no depth: a method's `depth` lays 2^depth cells a side over it. */
export class WasmCube {
  private constructor();
  static empty(): WasmCube;
  /** A cell's sRGB colour in 32 bits, with red in the low byte, or 0 if it is empty. */
  get(x: number, y: number, z: number, depth: number): number;
  /** Whether both have the same content. */
  equals(other: WasmCube): boolean;
  /** The whole cube as a model, to mesh it or to place it in another. */
  toBox(depth: number): WasmCubeBox;
  /** Release its memory now, without waiting for the garbage collector. */
  free(): void;
}

/** An immutable model, in the low corner of a `cube` of 2^`depth` cells a side. */
export class WasmCubeBox {
  private constructor();
  readonly cube: WasmCube;
  readonly sizeX: number;
  readonly sizeY: number;
  readonly sizeZ: number;
  readonly depth: number;
  /**
   * A new cube: `target` with this model's low corner at the cell (x, y, z). Empty cells carve nothing.
   * `scale` is a power of two: 1 doubles the model and -1 halves it. The default is 0.
   * The model is first given quarter `turns` about +Y, by the right-hand rule. The default is 0.
   */
  placeIn(
    target: WasmCube,
    targetDepth: number,
    x: number,
    y: number,
    z: number,
    scale?: number,
    turns?: number,
  ): WasmCube;
  /** Each occupied cell once. */
  voxels(): Voxels;
  /** The exposed faces, merged. `ambientOcclusion` darkens corners, and is true by default. */
  mesh(options?: { ambientOcclusion?: boolean }): VoxelMesh;
  /** Release its memory and its `cube` now, without waiting for the garbage collector. */
  free(): void;
}

export interface Voxels {
  /** x, y and z of each. */
  cells: Int32Array;
  /** sRGB red, green, blue and alpha of each. */
  colors: Uint8Array;
}

/** A closed mesh. Faces of any direction share vertices, so it has no normals: shade it flat. */
export interface VoxelMesh {
  /** x, y and z of each vertex. */
  positions: Float32Array;
  /** Linear red, green, blue and alpha of each vertex. */
  colors: Float32Array;
  /** Three vertices for each triangle, counter-clockwise from outside. */
  indices: Uint32Array;
}
