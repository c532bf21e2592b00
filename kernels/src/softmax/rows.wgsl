// A lane takes eight elements in each step. Those of its last step stay in registers, so a row of one step is read once.
// Another file gives `load` and `store`, of four elements. A NaN or an infinity spoils its row by the usual rules of arithmetic.

struct Eight { low: vec4<T>, high: vec4<T> }

fn has_high() -> bool {
    return row_len() > 4u * team_size();
}

fn load_step(step: u32) -> Eight {
    var x = Eight(load(2u * step), vec4(neg_infinity));
    if has_high() { x.high = load(2u * step + 1u); }
    return x;
}

fn store_step(step: u32, weights: Eight, factor: T) {
    store(2u * step, weights.low * factor);
    if has_high() { store(2u * step + 1u, weights.high * factor); }
}

fn weights_of(x: Eight, top: T) -> Eight {
    var weights = Eight(exp(x.low - top), vec4<T>());
    if has_high() { weights.high = exp(x.high - top); }
    return weights;
}

fn greatest_of(x: Eight) -> T {
    let four = max(x.low, x.high);
    return max(max(four.x, four.y), max(four.z, four.w));
}

fn sum_of(x: Eight) -> T {
    let four = x.low + x.high;
    return (four.x + four.y) + (four.z + four.w);
}

fn kernel() {
    let last = (row_len() - 1u) / (8u * team_size());
    // One pass adds up exp(x - top). `top` follows the greatest element only in leaps, as each rounds the sum.
    var top = neg_infinity;
    // A team may be one lane, whose long sum keeps its rounding errors apart.
    var total = T();
    var error = T();
    for (var step = 0u; step < last; step++) {
        let x = load_step(step);
        if greatest_of(x) > top + 1.0 {
            total = (total - error) * exp(top - greatest_of(x));
            error = T();
            top = greatest_of(x);
        }
        // Before its first finite element, a lane's weights are zero.
        let weight = sum_of(weights_of(x, select(top, T(), top == neg_infinity))) - error;
        let sum = total + weight;
        error = sum - total - weight;
        total = sum;
    }
    let x = load_step(last);
    let team_top = team_max(max(top, greatest_of(x)));
    let weights = weights_of(x, team_top);
    if last > 0u { total *= exp(top - team_top); }
    let factor = 1.0 / team_sum(total + sum_of(weights));
    store_step(last, weights, factor);
    // The latest steps are the likeliest to be in the cache still.
    for (var back = 0u; back < last; back++) {
        store_step(last - 1u - back, weights_of(load_step(last - 1u - back), team_top), factor);
    }
}
