// Unlit, this gives what the terrain crate's `bake` does. Heights are in tiles here.

struct Map {
    // From tiles east, north and up of the anchor.
    view_from_grid: mat4x4f,
    anchor: vec2i,
    tiles: vec2i,
    cell: f32,
    textures: u32,
    blocks_across: u32,
    texels_per_tile: i32,
    has_normals: u32,
    has_roughness: u32,
}

@group(1) @binding(0) var<uniform> map: Map;
@group(1) @binding(1) var bilinear: sampler;
@group(1) @binding(2) var index_texture: texture_2d<u32>;
@group(1) @binding(3) var corners: texture_2d<u32>;
@group(1) @binding(4) var colors: texture_2d<f32>;
@group(1) @binding(5) var normals: texture_2d<f32>;
@group(1) @binding(6) var roughnesses: texture_2d<f32>;

const STEPS = 512.0;
const WATER_DROP = 0.7;
const EMPTY = 255u;
// A corner's flags.
const RAMP = 1u;
const BLIGHT = 2u;
const WATER = 4u;
const OUT_OF_BOUNDS = 24u;

struct Corner {
    elevation: f32,
    water: f32,
    layer: u32,
    flags: u32,
}

fn corner(at: vec2i) -> Corner {
    let bits = textureLoad(corners, at, 0).xy;
    let layer = (bits.y >> 16u) & 15u;
    let heights = vec2f(vec2(bitcast<i32>(bits.x << 16u), bitcast<i32>(bits.x)) >> vec2(16u)) / STEPS;
    return Corner(heights.x + f32(layer) - 2.0, heights.y - WATER_DROP, layer, bits.y >> 24u);
}

struct Between {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) chunk: vec2i,
    // From the chunk, so that it is as fine on a large map as on a small one.
    @location(1) place: vec2f,
    @location(2) slope: vec2f,
    // The grid's axes in the view. Lavapipe builds a uniform that is used often into the shader, and
    // would compile it again whenever the camera turns.
    @location(3) @interpolate(flat) east: vec3f,
    @location(4) @interpolate(flat) north: vec3f,
    @location(5) @interpolate(flat) up: vec3f,
}

@vertex
fn vertex_main(@builtin(vertex_index) vertex: u32, @location(0) origin: vec2u) -> Between {
    let chunk = vec2i(origin);
    // A chunk that overhangs the map folds up along its edge.
    let at = min(chunk + vec2i(vec2(vertex % (CHUNK + 1u), vertex / (CHUNK + 1u))), map.tiles);
    let low = max(at - 1, vec2(0));
    let high = min(at + 1, map.tiles);
    let rise = vec2(
        corner(vec2(high.x, at.y)).elevation - corner(vec2(low.x, at.y)).elevation,
        corner(vec2(at.x, high.y)).elevation - corner(vec2(at.x, low.y)).elevation,
    );
    let axes = map.view_from_grid;
    let position = frame.clip_from_view * (axes * vec4f(vec2f(at - map.anchor), corner(at).elevation, 1.0));
    return Between(position, chunk, vec2f(at - chunk), rise / vec2f(high - low), axes[0].xyz, axes[1].xyz, axes[2].xyz);
}

// The middle of a cell's outermost texels lies on the tile's edge, at each mip level by itself. So
// no sample leaves its cell.
fn at_level(atlas: texture_2d<f32>, cell: vec2f, uv: vec2f, level: f32) -> vec4f {
    let side = map.cell * exp2(-level);
    let cells = vec2f(textureDimensions(colors)) / map.cell;
    return textureSampleLevel(atlas, bilinear, (cell + (0.5 + uv * (side - 1.0)) / side) / cells, level);
}

fn sampled(atlas: texture_2d<f32>, cell: vec2f, uv: vec2f, detail: f32) -> vec4f {
    var value = at_level(atlas, cell, uv, floor(detail));
    if fract(detail) > 0.0 {
        value = mix(value, at_level(atlas, cell, uv, ceil(detail)), fract(detail));
    }
    return value;
}

// How blighted, wet and so on a point of a tile is.
struct Marks {
    blight: f32,
    cliff: f32,
    water: f32,
    out_of_bounds: f32,
}

fn marks(tile: vec2i, within: vec2f) -> Marks {
    let sw = corner(tile);
    let se = corner(tile + vec2(1, 0));
    let nw = corner(tile + vec2(0, 1));
    let ne = corner(tile + 1);
    let weights = vec4(1.0 - within.x, within.x, 1.0 - within.x, within.x) * vec4(vec2(1.0 - within.y), within.yy);
    let flags = vec4(sw.flags, se.flags, nw.flags, ne.flags);
    let is_cliff = any(vec3(se.layer, nw.layer, ne.layer) != vec3(sw.layer));
    let depths = vec4(sw.water, se.water, nw.water, ne.water) - vec4(sw.elevation, se.elevation, nw.elevation, ne.elevation);
    let depth = select(0.0, max(dot(weights, depths), 0.0), any(flagged(flags, WATER) > vec4(0.0)));
    return Marks(
        dot(weights, flagged(flags, BLIGHT)),
        select(0.0, 1.0 - dot(weights, flagged(flags, RAMP)), is_cliff),
        min(12.0 * depth, 0.75) + min(0.3 * depth, 0.2),
        dot(weights, flagged(flags, OUT_OF_BOUNDS)),
    );
}

fn flagged(flags: vec4u, wanted: u32) -> vec4f {
    return vec4f((flags & vec4(wanted)) != vec4(0u));
}

fn marked(plain: vec3f, marks: Marks) -> vec3f {
    let grain = 0.5 + 3.0 * min(plain.g, 0.35);
    var color = mix(plain, vec3(0.075, 0.055, 0.085) * grain, 0.85 * marks.blight);
    color = mix(color, vec3(0.17, 0.15, 0.125) * grain, 0.85 * marks.cliff);
    return mix(color, vec3(0.012, 0.12, 0.27), marks.water) * (1.0 - 0.5 * marks.out_of_bounds);
}

@fragment
fn fragment_main(in: Between) -> @location(0) vec4f {
    let detail = clamp(log2(map.cell * max(length(dpdx(in.place)), length(dpdy(in.place)))), 0.0, log2(map.cell));
    // The tile is the one at the pixel's middle, whichever triangle covers its samples.
    let tile = clamp(in.chunk + vec2i(floor(in.place)), vec2(0), map.tiles - 1);
    let within = saturate(in.place - vec2f(tile - in.chunk));
    let uv = vec2(within.x, 1.0 - within.y);

    var color = vec3(0.0);
    var bump = vec3(0.0, 0.0, 1.0);
    var roughness = 1.0;
    for (var layer = 0; layer < 2 * map.texels_per_tile; layer++) {
        let texel = textureLoad(index_texture, vec2(tile.x * map.texels_per_tile + layer / 2, tile.y), 0);
        let pattern = select(texel.rg, texel.ba, layer % 2 == 1);
        if pattern.x == EMPTY {
            break;
        }
        let block = min(pattern.x / 2u, map.textures - 1u) * 2u + pattern.x % 2u;
        let cell = vec2f(vec2(block % map.blocks_across, block / map.blocks_across) * 4u + vec2(pattern.y % 4u, pattern.y / 4u));
        let own = sampled(colors, cell, uv, detail);
        let cover = select(own.a, 1.0, layer == 0);
        color = mix(color, own.rgb, cover);
        if map.has_normals == 1u {
            bump = mix(bump, sampled(normals, cell, uv, detail).xyz * 2.0 - 1.0, cover);
        }
        if map.has_roughness == 1u {
            roughness = mix(roughness, sampled(roughnesses, cell, uv, detail).g, cover);
        }
    }

    let marks = marks(tile, within);
    let slope = in.slope * (1.0 - marks.water);
    let east = normalize(vec3(1.0, 0.0, slope.x));
    let up = normalize(vec3(-slope, 1.0));
    let normal = normalize(mat3x3(in.east, in.north, in.up) * (bump.x * east + bump.y * cross(up, east) + max(bump.z, 0.05) * up));
    color = lit(marked(color, marks), normal);
    if map.has_roughness == 1u {
        let toward_eye = select(vec3(0.0, 0.0, -1.0), -normalize(view_position(in.position)), frame.perspective > 0.0);
        let sharpness = 2.0 / pow(max(roughness, 0.15), 4.0) - 1.99;
        let facing = max(dot(normal, normalize(toward_eye + frame.sun_direction)), 1e-4);
        let glint = 0.04 * (sharpness + 8.0) / 8.0 * pow(facing, sharpness) * (1.0 - roughness);
        color += frame.sun * glint * max(dot(normal, frame.sun_direction), 0.0);
    }
    return output(vec4(color, 1.0));
}
