# Stage 6. Takes a batch of interpolated pixels; gives their surface's values, with textures applied.

cdef inline void apply_factors(const Material* material, Pixels* batch, int count) noexcept nogil:
    """Once for a whole queue: no later stage changes a value that has no texture."""
    cdef int index
    for index in range(count):
        batch[index].color = splat_triple(material.factors.color)
        batch[index].metalness = splat(material.factors.metalness)
        batch[index].roughness = splat(material.factors.roughness)
        batch[index].occlusion = splat(1)
        batch[index].emissive = splat_triple(material.factors.emissive)


cdef void apply_textures(const Material* material, bint colored, Scratch* tile, int count) noexcept nogil:
    cdef const Factors* factors = &material.factors
    cdef Pixels* batch = tile.pixels
    cdef Triple texels[BATCH]
    cdef int index
    if sample(&material.color_map, tile, count, texels):
        for index in range(count):
            batch[index].color = times(batch[index].color if colored else splat_triple(factors.color), texels[index])
    if sample(&material.emissive_map, tile, count, texels):
        for index in range(count):
            batch[index].emissive = times(splat_triple(factors.emissive), texels[index])
    if sample(&material.metalness_map, tile, count, texels):
        for index in range(count):
            batch[index].metalness = texels[index].z * factors.metalness
    # glTF keeps these three in the channels of one image, which is then sampled once.
    if sample_again(&material.roughness_map, &material.metalness_map, tile, count, texels):
        for index in range(count):
            batch[index].roughness = texels[index].y * factors.roughness
    if sample_again(&material.occlusion_map, &material.roughness_map, tile, count, texels):
        for index in range(count):
            batch[index].occlusion = splat(1) + (texels[index].x - splat(1)) * factors.occlusion_strength


cdef inline bint sample_again(const Sampler* sampler, const Sampler* last, Scratch* tile, int count, Triple* texels) noexcept nogil:
    return sampler.texels != NULL and (memcmp(sampler, last, sizeof(Sampler)) == 0 or sample(sampler, tile, count, texels))


cdef void find_alphas(Scratch* tile, int start, int count) noexcept nogil:
    """Gives those of the queue from `start` on."""
    cdef const Material* material = tile.queue.draw.material
    cdef Triple texels[BATCH]
    cdef bint textured = sample(&material.alpha_map, tile, count, texels), colored = is_colored(tile.queue.draw)
    cdef vf alpha
    cdef int index
    for index in range(count):
        alpha = tile.pixels[index].alpha if colored and material.factors.alpha_mode != OPAQUE else splat(material.factors.color[3])
        store(tile.queue.alphas + start + index * LANES, alpha * texels[index].x if textured else alpha)


cdef void apply_normal_map(const Pass* picture, const Material* material, Scratch* tile, int count) noexcept nogil:
    """Bends the normals. Where the mesh has no tangents, they come from how the texture lies on the screen."""
    cdef Pixels* batch = tile.pixels
    cdef Triple texels[BATCH]
    cdef Triple normal, sight, right, down, across_right, across_down, tangent, bitangent
    cdef Uv uv
    cdef vf facing, size
    cdef vm given
    cdef int index
    if not sample(&material.normal_map, tile, count, texels):
        return
    for index in range(count):
        uv = transformed(&material.normal_map, &batch[index])
        normal = unit(batch[index].normal)
        sight = batch[index].position if picture.perspective else triple(splat(0), splat(0), splat(1))
        # A step of one pixel, slid along the line of sight into the surface. Its length does not matter.
        facing = dot(normal, sight)
        right = minus(triple(facing, splat(0), splat(0)), scaled(sight, normal.x))
        right = scaled(right, splat(-picture.sight[0] / picture.sight[2]))  # a pixel need not be square
        down = minus(scaled(sight, normal.y), triple(splat(0), facing, splat(0)))
        across_down = cross(down, normal)
        across_right = cross(normal, right)
        tangent = plus(scaled(across_down, uv.u_per_x), scaled(across_right, uv.u_per_y))
        bitangent = plus(scaled(across_down, uv.v_per_x), scaled(across_right, uv.v_per_y))
        size = root(larger(dot(tangent, tangent), dot(bitangent, bitangent)) + splat(1e-36))
        size = splat(material.factors.normal_scale) / choose(less(facing, splat(0)), -size, size)
        right = minus(batch[index].tangent, scaled(normal, dot(normal, batch[index].tangent)))
        given = less(splat(1e-8), dot(right, right))
        if bits_of(given):
            right = unit(right)
            down = scaled(cross(normal, right), choose(less(batch[index].handedness, splat(0)), splat(1), splat(-1)))
            tangent = chosen(given, right, tangent)
            bitangent = chosen(given, down, bitangent)
            size = choose(given, splat(material.factors.normal_scale), size)
        batch[index].normal = plus(
            scaled(normal, texels[index].z * splat(2) - splat(1)),
            plus(
                scaled(tangent, (texels[index].x * splat(2) - splat(1)) * size),
                scaled(bitangent, (splat(1) - texels[index].y * splat(2)) * size),  # green is up, and v is down
            ),
        )
