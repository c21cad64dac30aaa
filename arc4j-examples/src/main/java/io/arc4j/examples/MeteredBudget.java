package io.arc4j.examples;

import io.arc4j.Owner;
import io.arc4j.offheap.OffHeap;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToDoubleFunction;

/** A budget with Micrometer gauges, which last until it is closed. Each needs a name of its own. */
final class MeteredBudget implements Owner {
  final OffHeap budget;

  private final MeterRegistry registry;
  private final String path;
  private final List<Gauge> gauges;
  private final AtomicBoolean isClosed = new AtomicBoolean();

  MeteredBudget(MeterRegistry registry, String path, OffHeap budget) {
    this.registry = registry;
    this.path = path;
    this.budget = budget;
    this.gauges =
        List.of(
            gauge("used", OffHeap::usedBytes),
            gauge("peak", OffHeap::peakBytes),
            gauge("reserved", OffHeap::reservedBytes),
            gauge("mapped", OffHeap::mappedBytes),
            gauge("limit", OffHeap::limit));
  }

  MeteredBudget child(String name, long limit) {
    return new MeteredBudget(registry, path + "/" + name, budget.child(name, limit));
  }

  private Gauge gauge(String name, ToDoubleFunction<OffHeap> read) {
    return Gauge.builder("offheap." + name, budget, read)
        .tag("budget", path)
        .baseUnit("bytes")
        .register(registry);
  }

  @Override
  public void close() {
    if (!isClosed.getAndSet(true)) { // Or it could remove those of a later budget with this name.
      gauges.forEach(registry::remove);
    }
  }
}
