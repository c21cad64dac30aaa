package io.arc4j.bench;

import java.util.Map;

/**
 * One benchmark's result for an operation: its mean time, the 99.9% error, and the profilers'
 * figures.
 */
record Score(double nanos, double error, Map<String, Double> profiled) {
  static final String ALLOCATED = "gc.alloc.rate.norm";

  double bytes() {
    return figure(ALLOCATED);
  }

  double figure(String name) {
    return profiled.getOrDefault(name, Double.NaN);
  }
}
