fn kernel() {
    value += amount;
}
