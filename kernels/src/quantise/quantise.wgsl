const SIGN = 0x80000000u;
const INFINITY = 0x7f800000u;
const STEPS = 127.0;
// A scale any smaller could be flushed to zero, and 127 times one any larger would overflow.
const LEAST_SCALE = 0x1p-125f;
const GREATEST_SCALE = 0x1.020406p121f;

// The bits of the scale that `word` alone would need. They order as the scales do.
fn scale_for(word: u32) -> u32 {
    let magnitude = word & ~SIGN;
    let wanted = bitcast<f32>(select(0u, magnitude, magnitude < INFINITY)) * (1.0 / STEPS);
    return bitcast<u32>(select(min(wanted, GREATEST_SCALE), 0.0, wanted < LEAST_SCALE));
}

fn code_of(word: u32, scale: f32) -> i32 {
    if (word & ~SIGN) == INFINITY { return i32(select(STEPS, -STEPS, word >= SIGN)); }
    if scale == 0.0 || (word & ~SIGN) > INFINITY { return 0; }
    return i32(clamp(round(bitcast<f32>(word) / scale), -STEPS, STEPS));
}

// A team takes a block in quads, as four codes are a whole word.
fn quantise() {
    var largest = vec4u();
    for (var quad = team_lane(); quad < (data_len() + 3u) / 4u; quad += team_size()) {
        let words = data_at4(quad);
        largest = max(largest, vec4(scale_for(words.x), scale_for(words.y), scale_for(words.z), scale_for(words.w)));
    }
    let scale = bitcast<f32>(team_max(max(max(largest.x, largest.y), max(largest.z, largest.w))));
    scales = scale;
    for (var quad = team_lane(); quad < (data_len() + 3u) / 4u; quad += team_size()) {
        let words = data_at4(quad);
        codes_set4(quad, vec4(code_of(words.x, scale), code_of(words.y, scale), code_of(words.z, scale), code_of(words.w, scale)));
    }
}

fn dequantise() {
    for (var quad = team_lane(); quad < (codes_len() + 3u) / 4u; quad += team_size()) {
        out_set4(quad, vec4f(codes_at4(quad)) * scales);
    }
}

// These three take a block that is too long for a team.
fn measure() {
    scales = bitcast<f32>(scale_for(data));
}

fn encode() {
    codes = code_of(data, scales);
}

fn decode() {
    out = f32(codes) * scales;
}
