// Written as for plain wgpu: with its own bindings, structs and entry points.

struct Particle {
    position: vec3f,
    speed: vec3f,
    bounces: atomic<u32>,
}
struct Swarm { particles: array<Particle> }
struct Settings { step: f32, wind: vec3f, limit: f32, _unused: vec2f }
struct Ids {
    @builtin(global_invocation_id) global: vec3u,
    @builtin(num_workgroups) grid: vec3u,
}

const DATA = 2;
@group(0) @binding(3) var<uniform> settings: Settings;
@group(DATA) @binding(0) var<storage, read_write> swarm: Swarm;
@group(0) @binding(0) var<storage, read_write> escaped: atomic<u32>;
@group(0) @binding(1) var<storage> pulls: array<f32, 3>;
@group(0) @binding(1) var<storage, read_write> heights: array<f32>;
@group(1) @binding(0) var sprite: texture_2d<f32>;

@compute @workgroup_size(8)
fn advance(ids: Ids) {
    for (var i = ids.global.x; i < arrayLength(&swarm.particles); i += 8u * ids.grid.x) {
        let particle = &swarm.particles[i];
        let measure = particle.speed + settings.wind + vec3(pulls[0], pulls[1], pulls[2]);
        particle.position += settings.step * measure;
        if particle.position.y > settings.limit {
            atomicAdd(&particle.bounces, 1u);
            atomicAdd(&escaped, 1u);
        }
    }
}

@compute @workgroup_size(1)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    heights[id.x] = swarm.particles[id.x].position.y;
}

@fragment
fn draw(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return textureLoad(sprite, vec2u(at.xy), 0);
}
