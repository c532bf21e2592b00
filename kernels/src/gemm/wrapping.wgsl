fn multiply_add(a: S, b: vec4<S>, sums: vec4<S>) -> vec4<S> {
    return a * b + sums;
}
