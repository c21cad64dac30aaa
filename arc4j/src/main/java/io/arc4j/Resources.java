package io.arc4j;

import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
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
    AutoCloseable newest = null;
    while (newest == null && size > 0) { // A removeIf that threw has left gaps.
      newest = items[--size];
      items[size] = null;
    }
    return newest;
  }

  void forEach(Consumer<AutoCloseable> action) {
    Arrays.stream(items, 0, size).filter(Objects::nonNull).forEach(action);
  }

  void removeIf(Predicate<AutoCloseable> isSpent) {
    int kept = 0;
    for (int i = 0; i < size; i++) {
      AutoCloseable item = items[i];
      boolean keep = item != null && !isSpent.test(item);
      items[i] = null;
      if (keep) {
        items[kept++] = item;
      }
    }
    size = kept;
  }
}
