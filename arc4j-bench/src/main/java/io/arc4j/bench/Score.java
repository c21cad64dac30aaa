package io.arc4j.bench;

/** One benchmark's result for an operation: its mean time, the 99.9% error, and its allocation. */
record Score(double nanos, double error, double bytes) {}
