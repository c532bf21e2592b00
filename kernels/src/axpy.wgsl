fn kernel() {
    y += a * x;
}
