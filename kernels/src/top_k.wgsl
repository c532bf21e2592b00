fn kernel() {
    let key = key_of(x);
    if key >= keys.x && key <= keys.y { found_push(vec2(key, index())); }
}
