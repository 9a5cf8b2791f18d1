// Draws a map that Levelwright baked. It is GLSL ES 3.0, and valid in Godot's shading language too.
//
// index_map  index.png: not sRGB, not filtered, not compressed, its alpha neither premultiplied nor "fixed"
// atlas      atlas.png: sRGB, bilinear, with mip levels or without
// uv         from (0, 0) at the map's north-west corner to (1, 1), as on the exported mesh
// tiles, texels_per_tile and cell are in terrain.json.

// One cell at one mip level. The middle of its outermost texels lies on the tile's edge, so no sample leaves it.
vec4 terrain_cell(sampler2D atlas, ivec2 pattern, vec2 within, float cell, float level) {
    vec2 cells = vec2(textureSize(atlas, 0)) / cell;
    int across = int(cells.x) / 4;
    ivec2 corner = ivec2(pattern.x % across, pattern.x / across) * 4 + ivec2(pattern.y % 4, pattern.y / 4);
    float side = cell / exp2(level);
    return textureLod(atlas, (vec2(corner) + (0.5 + within * (side - 1.0)) / side) / cells, level);
}

vec3 terrain_colour(sampler2D index_map, sampler2D atlas, vec2 uv, ivec2 tiles, int texels_per_tile, float cell) {
    vec2 at = uv * vec2(tiles);
    ivec2 tile = clamp(ivec2(at), ivec2(0), tiles - ivec2(1));
    vec2 within = clamp(at - vec2(tile), vec2(0.0), vec2(1.0));
    float detail = clamp(log2(cell * max(length(dFdx(at)), length(dFdy(at)))), 0.0, log2(cell));
    vec3 colour = vec3(0.0);
    for (int layer = 0; layer < 2 * texels_per_tile; layer++) {
        vec4 texel = texelFetch(index_map, ivec2(tile.x * texels_per_tile + layer / 2, tile.y), 0);
        ivec2 pattern = ivec2(round(255.0 * (layer % 2 == 0 ? texel.rg : texel.ba)));
        if (pattern.x == 255) {
            break;
        }
        vec4 fine = terrain_cell(atlas, pattern, within, cell, floor(detail));
        vec4 own = mix(fine, terrain_cell(atlas, pattern, within, cell, ceil(detail)), fract(detail));
        colour = mix(colour, own.rgb, layer == 0 ? 1.0 : own.a);
    }
    return colour;
}
