// Two kernels in one file, each with fields that the other lacks.

fn double() {
    value = twice(value);
}

fn copy() {
    copied = shifted();
}

fn shifted() -> u32 {
    return original + 1u;
}
