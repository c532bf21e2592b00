use gigabind::{GpuBindings, GpuType};

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { value += amount; }")]
struct RenamedInRust<'a> {
    value: &'a mut [f32],
    offset: f32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { value += amount; }")]
struct RetypedInRust<'a> {
    value: &'a mut [f32],
    amount: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
    fn kernel() {
        let text = 1; // \"escapes\" \u{e9} do not move the column
        value += amount;
    }
")]
struct RemovedInRust<'a> {
    value: &'a mut [f32],
}

#[derive(GpuBindings)]
#[gpu(wgsl = r#"fn kernel() { value = 1u; }"#)]
struct RetypedInShader<'a> {
    value: &'a mut [f32],
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Particle {
    mass: f32,
    age: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { p.weight += 1.0; }")]
struct MemberRenamed<'a> {
    p: &'a mut [Particle],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { p.age += 0.5; }")]
struct MemberRetyped<'a> {
    p: &'a mut [Particle],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "struct Particle { mass: f32, age: i32 } fn kernel() {}")]
struct DeclaredWithAnotherType<'a> {
    p: &'a mut [Particle],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "struct Particle { age: u32, mass: f32 } fn kernel() {}")]
struct DeclaredInAnotherOrder<'a> {
    p: &'a mut [Particle],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "struct Particle { mass: f32 } fn kernel() {}")]
struct DeclaredWithoutAMember<'a> {
    p: &'a mut [Particle],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "struct Particle { mass: f32, age: u32, spin: f32 } fn kernel() {}")]
struct DeclaredWithOneMore<'a> {
    p: &'a mut [Particle],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { x = 1.0; scale = 2.0; u = 3.0; }")]
struct WritesWhatIsReadOnly<'a> {
    x: &'a [f32],
    scale: f32,
    #[gpu(halo = 1, edge = zero)]
    u: &'a [f32],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn grow(it: ptr<private, Particle>) { it.age++; } fn kernel() { grow(&p); }")]
struct WritesThroughAPointer<'a> {
    p: &'a [Particle],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { t_set(0u, 1.0); }")]
struct WritesATable<'a> {
    #[gpu(whole)]
    t: &'a [f32],
}

#[derive(GpuBindings)]
#[gpu(types(T = [u32, f32]), wgsl = "fn kernel() { x = x << 1u; }")]
struct WrongForOneType<'a, T> {
    x: &'a mut [T],
}

fn main() {}
