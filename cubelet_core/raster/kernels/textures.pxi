# Once per image and surface. Takes a Surface and its images; gives a Material with mipmapped texels.
#
# A texel holds the square roots of three linear values, ten bits each. That is finer than 8-bit sRGB,
# and one multiplication decodes it, so that filtering happens in linear light. Each level has a border
# of one texel, filled by the wrap mode, so that a bilinear lookup is two adjacent pairs with no tests.
#
# A level is stored as upright strips, each a cache line wide, so that texels which are near in the image
# are near in memory. A strip's last column repeats the next one's first, so no pair is split.

@cython.final
cdef class Mipmap:
    cdef int[::1] texels
    cdef int level_starts[16]
    cdef int width, height, last_level

    def __init__(self, const unsigned char[:, :, :] pixels, const double[::1] linear, bint repeat_u, bint repeat_v):
        """`linear` gives the value of each of the 256 bytes in the first three channels of `pixels`."""
        cdef int codes[256]
        cdef int level, x, y, total = 0
        if not (0 < pixels.shape[0] <= 16384 and 0 < pixels.shape[1] <= 16384 and pixels.shape[2] >= 3):
            raise ValueError("a texture has 1 to 16384 texels a side, and three channels")
        self.height = pixels.shape[0]
        self.width = pixels.shape[1]
        self.last_level = int(max(self.width, self.height)).bit_length() - 1
        for level in range(self.last_level + 1):
            self.level_starts[level] = total
            total += ((max(self.width >> level, 1) + 1) // STRIP_COLUMNS + 1) * self.strip_size(level)
        memory = np.empty(total + STRIP_ROW, np.int32)
        self.texels = memory[-memory.ctypes.data // 4 % STRIP_ROW :]
        for x in range(256):
            codes[x] = <int>(sqrt(linear[x]) * 1023 + 0.5)
        with nogil:
            for y in range(self.height):
                for x in range(self.width):
                    self.at(0, x, y)[0] = codes[pixels[y, x, 0]] | codes[pixels[y, x, 1]] << 10 | codes[pixels[y, x, 2]] << 20
            for level in range(self.last_level + 1):
                if level:
                    self.shrink_into(level)
                self.fill_border(level, repeat_u, repeat_v)

    cdef inline int strip_size(self, int level) noexcept nogil:
        return STRIP_ROW * (max(self.height >> level, 1) + 2)

    cdef inline int* at(self, int level, int x, int y) noexcept nogil:
        """The border is at -1."""
        cdef int strip = <unsigned>(x + 1) // STRIP_COLUMNS
        return &self.texels[self.level_starts[level] + strip * (self.strip_size(level) - STRIP_COLUMNS) + (y + 1) * STRIP_ROW + x + 1]

    cdef void shrink_into(self, int level) noexcept nogil:
        """Each texel is the mean of two by two above it; the last of an odd side takes in three."""
        cdef int wide = max(self.width >> level - 1, 1), tall = max(self.height >> level - 1, 1)
        cdef int width = max(wide >> 1, 1), height = max(tall >> 1, 1)
        cdef int sums[3]
        cdef int x, y, above_x, above_y, channel, value, count, texel, above
        for y in range(height):
            for x in range(width):
                sums[0] = sums[1] = sums[2] = count = texel = 0
                for above_y in range(2 * y, tall if y == height - 1 else 2 * y + 2):
                    for above_x in range(2 * x, wide if x == width - 1 else 2 * x + 2):
                        above = self.at(level - 1, above_x, above_y)[0]
                        count += 1
                        for channel in range(3):
                            value = above >> 10 * channel & 1023
                            sums[channel] += value * value
                for channel in range(3):
                    texel |= <int>(sqrtf(<float>sums[channel] / count) + 0.5) << 10 * channel
                self.at(level, x, y)[0] = texel

    cdef void fill_border(self, int level, bint repeat_u, bint repeat_v) noexcept nogil:
        cdef int width = max(self.width >> level, 1), height = max(self.height >> level, 1), x, y
        for y in range(height):
            self.at(level, -1, y)[0] = self.at(level, width - 1 if repeat_u else 0, y)[0]
            self.at(level, width, y)[0] = self.at(level, 0 if repeat_u else width - 1, y)[0]
        for x in range(-1, width + 1):
            self.at(level, x, -1)[0] = self.at(level, x, height - 1 if repeat_v else 0)[0]
            self.at(level, x, height)[0] = self.at(level, x, 0 if repeat_v else height - 1)[0]
        for x from STRIP_COLUMNS - 1 <= x <= width by STRIP_COLUMNS:
            for y in range(-1, height + 1):
                self.at(level, x - 1, y)[1] = self.at(level, x, y)[0]


cdef class CompiledSurface:
    cdef Material data
    cdef list mipmaps  # what `data` points into

    def __init__(self, surface, factors, mipmap_of):
        """`mipmap_of(texture, content)` gives a Mipmap; the content is "srgb", "linear" or "alpha"."""
        cdef Material* material = &self.data
        self.mipmaps = []
        copy_records(&material.factors, factors, sizeof(Factors))
        self.bind(&material.color_map, surface.color_texture, "srgb", mipmap_of)
        if material.factors.alpha_mode != OPAQUE:
            self.bind(&material.alpha_map, surface.color_texture, "alpha", mipmap_of)
        if any(surface.emissive) and not surface.unlit:
            self.bind(&material.emissive_map, surface.emissive_texture, "srgb", mipmap_of)
        if not material.factors.unlit:
            self.bind(&material.metalness_map, surface.metalness_texture, "linear", mipmap_of)
            self.bind(&material.roughness_map, surface.roughness_texture, "linear", mipmap_of)
            self.bind(&material.occlusion_map, surface.occlusion_texture, "linear", mipmap_of)
            self.bind(&material.normal_map, surface.normal_texture, "linear", mipmap_of)
        if material.factors.transmission:
            self.bind(&material.transmission_map, surface.transmission_texture, "linear", mipmap_of)

    cdef bind(self, Sampler* sampler, texture, str content, mipmap_of):
        if texture is None:
            return
        cdef Mipmap mipmap = <Mipmap?>mipmap_of(texture, content)
        self.mipmaps.append(mipmap)
        sampler.texels = &mipmap.texels[0]
        sampler.level_starts = mipmap.level_starts
        sampler.width = mipmap.width
        sampler.height = mipmap.height
        sampler.last_level = mipmap.last_level
        sampler.wrap_u = <Wrap>("repeat", "clamp", "mirror").index(texture.wrap_u)
        sampler.wrap_v = <Wrap>("repeat", "clamp", "mirror").index(texture.wrap_v)
        sampler.filter = filter_bits(texture)
        sampler.uv_set = texture.uv_set != 0
        sampler.transform = texture.uv_transform
        sampler.is_transformed = tuple(texture.uv_transform) != (1, 0, 0, 0, 1, 0)
        self.data.uv_sets = max(self.data.uv_sets, sampler.uv_set + 1)
