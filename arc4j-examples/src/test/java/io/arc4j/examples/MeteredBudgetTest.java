package io.arc4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.offheap.OffHeap;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.Test;

class MeteredBudgetTest {
  private final MeterRegistry registry = new SimpleMeterRegistry();

  @Test
  void eachBudgetShowsItsOwnAndItsChildrensBytesUntilItIsClosed() {
    try (var pool = new MeteredBudget(registry, "pool", OffHeap.pooled(1 << 20));
        var first = pool.child("first", 1000);
        var second = pool.child("second", 1000);
        var _ = first.budget.allocate(100);
        var _ = second.budget.allocate(20)) {
      assertThat(read("used", "pool")).isEqualTo(120);
      assertThat(read("reserved", "pool")).isGreaterThan(120);
      assertThat(read("used", "pool/first")).isEqualTo(100);
      assertThat(read("limit", "pool/second")).isEqualTo(1000);

      first.close();

      assertThat(registry.find("offheap.used").gauges()).hasSize(2);
      try (var _ = pool.child("first", 500)) {
        first.close();
        assertThat(read("limit", "pool/first")).isEqualTo(500);
      }
    }
    assertThat(registry.getMeters()).isEmpty();
  }

  private double read(String gauge, String budget) {
    return registry.get("offheap." + gauge).tag("budget", budget).gauge().value();
  }
}
