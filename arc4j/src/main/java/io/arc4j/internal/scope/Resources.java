package io.arc4j.internal.scope;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.owner.Owners;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A stack of resources. Taking one out never allocates, and a failed push changes nothing. */
final class Resources {
  private @Nullable AutoCloseable[] items = new AutoCloseable[4];
  private int size;

  int size() {
    return size;
  }

  /** Counts from the oldest. */
  @Nullable AutoCloseable get(int index) {
    return items[index];
  }

  void push(AutoCloseable resource) {
    if (size == items.length) {
      items = Arrays.copyOf(items, 2 * size);
    }
    items[size++] = resource;
  }

  @Nullable AutoCloseable peek() {
    return size == 0 ? null : items[size - 1];
  }

  @Nullable AutoCloseable pop() {
    AutoCloseable newest = peek();
    if (size > 0) {
      items[--size] = null;
    }
    return newest;
  }

  void forEach(Consumer<AutoCloseable> action) {
    Arrays.stream(items, 0, size).forEach(action);
  }

  /** Drops the owners that are known to be closed, and keeps the order of the rest. */
  void dropClosed() {
    int kept = 0;
    for (int i = 0; i < size; i++) {
      AutoCloseable item = requireNonNull(items[i]);
      if (Owners.get().needsClosing(item)) {
        items[kept++] = item;
      }
    }
    Arrays.fill(items, kept, size, null);
    size = kept;
  }
}
