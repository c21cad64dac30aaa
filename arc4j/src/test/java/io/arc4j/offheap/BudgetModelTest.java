package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.arc4j.Strong;
import io.arc4j.junit.LeakCheck;
import io.arc4j.offheap.pool.Shape;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random work by the tenants of one tree, against a model that adds up their open blocks. */
class BudgetModelTest {
  private static final long ROOT_LIMIT = 64 << 20;

  private static final class Tenant {
    final OffHeap heap;
    final String name;
    final Tenant parent;
    long limit;
    long used;
    long footprint;

    Tenant(OffHeap heap, String name, Tenant parent) {
      this.heap = heap;
      this.name = name;
      this.parent = parent;
      this.limit = heap.limit();
    }

    Tenant child(String name, long limit) {
      return new Tenant(heap.child(name, limit), name, this);
    }

    List<Tenant> path() {
      return Stream.iterate(this, Objects::nonNull, tenant -> tenant.parent).toList();
    }
  }

  private record Held(Strong<Block> block, Tenant payer, long bytes, long footprint) {
    void count(int sign) {
      for (Tenant tenant : payer.path()) {
        tenant.used += sign * bytes;
        tenant.footprint += sign * footprint;
      }
    }
  }

  private final List<Held> held = new ArrayList<>();
  private boolean isPooled;

  @ParameterizedTest
  @CsvSource({"true, 1", "true, 2", "true, 3", "false, 4"})
  @LeakCheck.Off // The gauges show a leak, at far less cost.
  void aTenantIsRefusedOnlyByItsOwnPathAndTheGaugesAreExact(boolean isPooled, long seed) {
    this.isPooled = isPooled;
    var root =
        new Tenant(
            isPooled ? OffHeap.pooled(ROOT_LIMIT) : OffHeap.withLimit(ROOT_LIMIT), "root", null);
    Tenant team = root.child("team", 1 << 20);
    List<Tenant> tenants =
        List.of(
            team,
            team.child("a", 1 << 20),
            team.child("b", 2000),
            root.child("c", 1 << 19),
            root.child("d", 500));
    var random = new Random(seed);
    int refusals = 0;

    for (int i = 0; i < 20_000; i++) {
      Tenant tenant = tenants.get(random.nextInt(tenants.size()));
      int choice = random.nextInt(1000);
      if (choice < 3) {
        tenant.limit = random.nextLong(1L << random.nextInt(22));
        tenant.heap.setLimit(tenant.limit);
      } else if (held.isEmpty() || choice < (i / 2000 % 2 == 0 ? 800 : 400)) {
        refusals += allocate(tenant, random.nextLong(1L << (1 + i / 1000 % 16))) ? 0 : 1;
      } else {
        Collections.swap(held, random.nextInt(held.size()), held.size() - 1);
        Held old = held.removeLast();
        if (choice % 4 == 0) {
          recharge(old, tenant);
        } else {
          old.count(-1);
          old.block.close();
        }
      }
      assertThat(tenant.path()).allMatch(each -> each.heap.usedBytes() == each.used);
    }

    assertThat(refusals).isBetween(1000, 15_000);
    held.forEach(each -> each.block.close());
    root.heap.trim();
    assertThat(root.heap.reservedBytes()).isZero();
  }

  private boolean allocate(Tenant tenant, long bytes) {
    long footprint = isPooled && bytes > 0 ? Shape.of(bytes, 16).span() : bytes;
    Strong<Block> block = tenant.heap.tryAllocate(bytes);
    assertThat(block != null)
        .isEqualTo(tenant.path().stream().allMatch(each -> hasRoom(each, bytes, footprint)));
    if (block != null) {
      held.add(new Held(block, tenant, bytes, footprint));
      held.getLast().count(1);
    }
    return block != null;
  }

  private void recharge(Held old, Tenant to) {
    List<String> full =
        to.path().stream()
            .filter(each ->
                !old.payer.path().contains(each) && !hasRoom(each, old.bytes, old.footprint))
            .map(each -> each.name)
            .toList();
    var refusal =
        catchThrowableOfType(OffHeapLimitException.class, () -> to.heap.recharge(old.block));
    if (refusal == null) {
      assertThat(full).isEmpty();
    } else {
      assertThat(full).contains(refusal.budgetName());
    }
    old.count(-1);
    held.add(new Held(old.block, refusal == null ? to : old.payer, old.bytes, old.footprint));
    held.getLast().count(1);
  }

  private boolean hasRoom(Tenant tenant, long bytes, long footprint) {
    return bytes == 0
        || (tenant.used + bytes <= tenant.limit
            && (!isPooled || tenant.footprint + footprint <= 2 * tenant.limit + 4096));
  }
}
