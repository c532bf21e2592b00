// One turn, as a part of few digits whose multiples are exact, and the rest.
const TURN_HIGH = 6.28125;
const TURN_LOW = 0.0019353071795864769;

fn kernel() {
    // WGSL promises the accuracy of `cos` only within half a turn of zero.
    let radians = f32(angle);
    let turns = round(radians / (TURN_HIGH + TURN_LOW));
    cosine = cos(fma(-turns, TURN_LOW, fma(-turns, TURN_HIGH, radians)));
}
