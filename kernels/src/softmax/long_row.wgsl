// A row that is too long for a team takes these two jobs, once its greatest element is known.

fn weigh() {
    total = exp(x - top);
}

fn normalise() {
    x = exp(x - top) / total;
}
