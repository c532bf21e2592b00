// Strides are those of the rows, the columns and the two axes of the batch.
fn batch_start(strides: vec4u, batch: u32) -> u32 {
    return batch % shape.inner_batches * strides.z + batch / shape.inner_batches * strides.w;
}
