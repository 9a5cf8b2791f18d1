// Every pass of a mesh. A line that ends in a list such as `+UV -HULL` is kept only if each
// feature with a plus is on and each with a minus is off; `A|B` is on if either is.

struct Draw {
    color: vec4f,
    // That of an outline is as the target wants it already, unless it is shaded.
    ink: vec4f,
    emissive: vec3f,
    cutoff: f32,
    uv_rows: array<vec4f, 4>,
    width: vec2f,
    fade: vec2f,
    offset: f32,
    first_id: u32,
    vertices_per_copy: u32,
}

@group(1) @binding(0) var<uniform> draw: Draw;
@group(2) @binding(0) var color_image: texture_2d<f32>;
@group(2) @binding(1) var color_sampler: sampler;
@group(3) @binding(0) var glow_image: texture_2d<f32>;
@group(3) @binding(1) var glow_sampler: sampler;

struct Vertex {
    position: vec3f,
    normal: vec3f,
    uv: vec2f,
}

struct Surface {
    position: vec3f,
    normal: vec3f,
    uv: vec2f,
    color: vec4f,
    pixel: vec2f,
}

struct Attributes {
    @builtin(vertex_index) vertex: u32, //+ID +POSED
    @builtin(instance_index) instance: u32, //+ID -POSED
    @location(0) position: vec3f,
    @location(1) normal: vec4f, //+NORMAL|HULL|DISPLACE
    @location(2) edge_0: vec4f, //+HULL
    @location(3) edge_1: vec4f, //+HULL
    @location(4) edge_2: vec4f, //+HULL
    @location(5) edge_3: vec4f, //+HULL
    @location(6) uv: vec2f, //+UV
    @location(7) color: vec4f, //+COLOR
    @location(8) row_0: vec4f, //-POSED
    @location(9) row_1: vec4f, //-POSED
    @location(10) row_2: vec4f, //-POSED
}

struct Varyings {
    @builtin(position) @invariant position: vec4f,
    @location(0) normal: vec3f, //+NORMAL
    @location(1) uv: vec2f, //+SHADE
    @location(2) color_uv: vec2f, //+TEXTURE
    @location(3) glow_uv: vec2f, //+GLOW
    @location(4) color: vec4f, //+COLOR
    @location(5) @interpolate(flat) id: u32, //+ID
}

@vertex
fn vertex_main(in: Attributes) -> Varyings {
    var vertex = Vertex(in.position, vec3f(0.0), vec2f(0.0));
    vertex.normal = in.normal.xyz; //+NORMAL|HULL|DISPLACE
    vertex.uv = in.uv; //+UV
    var edges = mat4x3f(in.edge_0.xyz, in.edge_1.xyz, in.edge_2.xyz, in.edge_3.xyz); //+HULL

    let rows = mat3x4f(in.row_0, in.row_1, in.row_2); //-POSED
    vertex.position = vec4f(in.position, 1.0) * rows; //-POSED
    let axes = transpose(mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz)); //-POSED +NORMAL|HULL|DISPLACE
    vertex.normal = turned_normal(axes, vertex.normal); //-POSED +NORMAL|HULL|DISPLACE
    edges = axes * edges; //-POSED +HULL

    var position = vertex.position;
    position = displace(vertex); //+DISPLACE
    position = on_hull(position, vertex.normal, edges, in.normal.w > 0.5); //+HULL
    position = moved_away(position, draw.offset * full_width(position)); //+FRINGE

    var out: Varyings;
    out.position = frame.clip_from_view * vec4f(position, 1.0);
    out.normal = vertex.normal; //+NORMAL
    out.uv = in.uv; //+SHADE
    out.color_uv = transformed_uv(in.uv, 0); //+TEXTURE
    out.glow_uv = transformed_uv(in.uv, 2); //+GLOW
    out.color = in.color; //+COLOR
    out.id = draw.first_id + in.vertex / draw.vertices_per_copy; //+ID +POSED
    out.id = draw.first_id + in.instance; //+ID -POSED
    return out;
}

fn turned_normal(axes: mat3x3f, normal: vec3f) -> vec3f {
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    return unit_vector(cofactors * normal * sign(dot(axes[0], cofactors[0])));
}

fn transformed_uv(uv: vec2f, first_row: u32) -> vec2f {
    return vec3f(uv, 1.0) * mat2x3f(draw.uv_rows[first_row].xyz, draw.uv_rows[first_row + 1].xyz);
}

@fragment
fn fragment_main(
    in: Varyings,
    @builtin(front_facing) is_front: bool, //+NORMAL
) -> @location(0) vec4f {
    var color = draw.color;
    color *= in.color; //+COLOR
    color *= textureSample(color_image, color_sampler, in.color_uv); //+TEXTURE -FRINGE
    color.a *= alpha_nearby(in.color_uv, line_pixels(view_position(in.position))); //+FRINGE
    var glow = draw.emissive; //-HULL -FRINGE
    glow *= textureSample(glow_image, glow_sampler, in.glow_uv).rgb; //+GLOW
    let normal = unit_vector(in.normal) * select(-1.0, 1.0, is_front); //+NORMAL
    let normal = face_normal(in.position); //-NORMAL +LIT|SHADE
    if color.a < draw.cutoff { discard; } //+MASK

    color = draw.ink; //+HULL|FRINGE
    color = shade(Surface(view_position(in.position), normal, in.uv, color, in.position.xy)); //+SHADE
    color = vec4f(lit(color.rgb, normal), color.a); //+LIT -SHADE
    color += vec4f(glow, 0.0); //-HULL -FRINGE -SHADE
    color = vec4f(mix(color.rgb, draw.ink.rgb, draw.ink.a), color.a); //+TINT
    color.a = 1.0; //-BLEND
    color = output(color); //-HULL -FRINGE -SHADE
    color = output(color); //+SHADE
    return color; //-ID
    return unpack4x8unorm(in.id); //+ID
}
