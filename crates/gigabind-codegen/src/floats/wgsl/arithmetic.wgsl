// Sums, products, quotients and roots as IEEE 754 gives them.
//
// Drivers reorder `+` and `*`, and take `x - x` and `x * 0.0` for zero. So each is written as an `fma` with a
// one or a zero that is known only at run time, which is still one instruction.

// This stands for the kernel's function of the same name, which reads a zero from its header.
fn gb_zero() -> u32 { return 0u; }

// `x`, of which the compiler then knows nothing. Two of these must not cancel, as they would with `^`.
fn opaque(x: F) -> F { return with_top(x, top(x) + gb_zero()); }

// A driver that splits `fma` is free to mix its halves with the operations around it, unless they are opaque.
fn barrier(x: F) -> F {
    if NATIVE_ORDER { return x; }
    return opaque(x);
}

fn multiply_add(a: F, b: F, c: F) -> F { return barrier(fma(a, b, barrier(c))); }
fn multiply(a: F, b: F) -> F { return multiply_add(a, b, from_top(SIGN ^ gb_zero())); }
// If `a` were a constant that the compiler knew, and `b` were not, this would be a plain sum again.
fn add(a: F, b: F) -> F { return multiply_add(a, from_top(ONE_TOP ^ gb_zero()), b); }

// An `fma` that rounds the product on no device, for numbers far from overflow and underflow.
fn fused(a: F, b: F, c: F) -> F {
    if NATIVE_FMA { return multiply_add(a, b, c); }
    let product = exact_product(a, b);
    let sum = exact_sum(product.x, c);
    return add(sum.x, add(sum.y, product.y));
}

// The same, correctly rounded. What the errors' own sum drops still decides a tie.
fn rounded_once(a: F, b: F, c: F) -> F {
    let product = exact_product(a, b);
    let sum = exact_sum(product.x, c);
    let error = exact_sum(sum.y, product.y);
    let may_tie = (error.y != 0.0) & (high_half(error.x) == error.x);
    let factor = select(F(1.0 + 2.0 / ALL_WHOLE), 1.0 - 2.0 / ALL_WHOLE, has_sign(error.x) != has_sign(error.y));
    return add(sum.x, select(error.x, multiply(error.x, factor), may_tie));
}

// For a device whose own `fma` rounds twice.
fn precise_fma(a: F, b: F, c: F) -> F {
    let usual = rounded_once(a, b, c);
    let is_exact = (abs(multiply(a, b)) >= LEAST_EXACT * ALL_WHOLE) & (min(abs(a), abs(b)) >= LEAST_EXACT);
    if is_exact & is_finite_nonzero(usual) { return usual; }

    let first = decompose(a);
    let second = decompose(b);
    let addend = decompose(c);
    let product = multiply(first.fraction, second.fraction);
    if !is_finite_nonzero(product) | !is_finite(c) { return add(product, c); }
    let exponent = first.exponent + second.exponent;
    if c == 0.0 { return scale(product, exponent); }
    if addend.exponent - exponent > DIGITS + 4 { return c; }
    let aligned = scale(addend.fraction, max(addend.exponent - exponent, -3 * DIGITS));
    return precise_ldexp(rounded_once(first.fraction, second.fraction, aligned), exponent);
}

// Newton's method improves the driver's reciprocal, and the exact remainder then corrects the last bit.
fn corrected_quotient(a: F, b: F) -> F {
    let guess = barrier(1.0 / b);
    let reciprocal = multiply_add(fused(-b, guess, 1.0), guess, guess);
    let quotient = multiply(a, reciprocal);
    let corrected = fused(fused(-b, quotient, a), reciprocal, quotient);
    if NATIVE_CORRECTION { return corrected; }
    // A quotient that is nearly a tie may have gone the wrong way, so its neighbour gets a try.
    let rest = fused(-b, corrected, a);
    let neighbour = multiply_add(multiply(rest, 1.5), reciprocal, corrected);
    return select(corrected, neighbour, abs(fused(-b, neighbour, a)) < abs(rest));
}

// Scales a number to near 1, in fewer steps than `decompose`. Every division has two copies of this.
fn rescale(x: F) -> Parts {
    let biased = min(top(x) & INFINITY_TOP, INFINITY_TOP - 2u * LEAST_NORMAL_TOP);
    return Parts(multiply(opaque(x), from_top(2u * ONE_TOP - biased)), i32(biased >> EXPONENT_SHIFT) - BIAS);
}

fn divide(a: F, b: F) -> F {
    if NATIVE_DIVISION { return opaque(opaque(a) / opaque(b)); }
    let usual = corrected_quotient(a, b);
    var is_exact = greater(abs(a), LEAST_EXACT) & greater(abs(usual), LEAST_EXACT);
    // The lower halves of the divisor and of its reciprocal must not be flushed to zero.
    if !NATIVE_FMA { is_exact &= (abs(b) > LEAST_EXACT) & (abs(b) < 1.0 / LEAST_EXACT); }
    if is_exact { return usual; }
    // Zeros are common in data, and only lack their sign.
    if equal(a, 0.0) & equal(usual, 0.0) { return multiply(opaque(a), opaque(b)); }

    let dividend = rescale(a);
    let divisor = rescale(b);
    let quotient = corrected_quotient(dividend.fraction, divisor.fraction);
    let special = multiply(dividend.fraction, barrier(1.0 / divisor.fraction));
    return select(special, scale(quotient, dividend.exponent - divisor.exponent), greater(abs(quotient), 0.0));
}

// The remainder is exact. Each iteration takes as many bits of the quotient as a guess gets right.
fn remainder(a: F, b: F) -> F {
    const BITS_PER_ITERATION = DIGITS - 5;
    let dividend = decompose(abs(a));
    let divisor = decompose(abs(b));
    if !is_finite(a) | !greater(divisor.fraction, 0.0) { return nan(); }
    if !is_finite(b) | (dividend.fraction == 0.0) | (abs(a) < abs(b)) { return a; }

    let bits = dividend.exponent - divisor.exponent;
    let reciprocal = barrier(1.0 / divisor.fraction);
    var rest = dividend.fraction;
    for (var iteration = 0; iteration < bits / BITS_PER_ITERATION + 1; iteration++) {
        let shifted = multiply(rest, power_of_two(min(bits - iteration * BITS_PER_ITERATION, BITS_PER_ITERATION)));
        rest = fused(-precise_round(multiply(shifted, reciprocal)), divisor.fraction, shifted);
    }
    let positive = select(abs(rest), add(rest, divisor.fraction), rest < 0.0);
    return times_sign_of(scale(positive, divisor.exponent), a);
}

fn corrected_root(x: F) -> F {
    let inverse = barrier(inverseSqrt(x));
    let root = multiply(x, inverse);
    let corrected = fused(fused(-root, root, x), multiply(inverse, 0.5), root);
    if NATIVE_CORRECTION { return corrected; }
    // The root is nearer to the greater of two neighbours exactly if `x` exceeds their product.
    let neighbour = multiply_add(fused(-corrected, corrected, x), multiply(inverse, 0.75), corrected);
    return select(min(corrected, neighbour), max(corrected, neighbour), fused(-corrected, neighbour, x) > 0.0);
}

fn precise_sqrt(x: F) -> F {
    if NATIVE_SQRT { return opaque(sqrt(opaque(x))); }
    let least = top(LEAST_EXACT * ALL_WHOLE);
    if top(x) - least < top(1.0 / LEAST_EXACT) - least { return corrected_root(x); }
    if less(x, 0.0) { return nan(); }
    if !is_finite_nonzero(x) { return lift(x); }
    let exponent = select(-LIFT_EXPONENT, LIFT_EXPONENT, x < 1.0);
    return multiply(corrected_root(multiply(x, power_of_two(2 * exponent))), power_of_two(-exponent));
}

fn precise_inverseSqrt(x: F) -> F {
    if IS_DOUBLE { return divide(1.0, precise_sqrt(x)); }
    return opaque(inverseSqrt(opaque(x)));
}
