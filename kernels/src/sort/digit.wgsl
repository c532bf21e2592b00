const DIGIT_BITS = 8u;
const DIGITS = 1u << DIGIT_BITS;

fn digit_of(word: u32) -> u32 {
    return (key_of(word) >> shift) & (DIGITS - 1u);
}
