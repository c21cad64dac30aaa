package io.arc4j.leaks;

import io.arc4j.leaks.record.Handle;
import io.arc4j.leaks.record.Text;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the handles that values hold, breadth first. Each object is looked at once in a report, on
 * behalf of the first value to reach it, so the time is linear however much the values share.
 */
final class Walk implements AutoCloseable {
  private static final int MAX_BLIND_SPOTS = 10;

  private record Visit(Object object, FieldPath path) {}

  /** What a collection or a map owns. */
  private record Contents(Collection<?> elements, Collection<?> keys) {
    static Contents of(Object container) {
      return container instanceof Map<?, ?> map
          ? new Contents(map.values(), map instanceof WeakHashMap ? List.of() : map.keySet())
          : new Contents((Collection<?>) container, List.of());
    }

    static Contents copy(Object container, long limit) {
      synchronized (container) {
        Contents live = of(container);
        return new Contents(first(live.elements, limit), first(live.keys, limit));
      }
    }

    private static List<@Nullable Object> first(Collection<?> items, long limit) {
      List<@Nullable Object> copy = new ArrayList<>();
      for (Iterator<?> each = items.iterator(); copy.size() < limit && each.hasNext(); ) {
        copy.add(each.next());
      }
      return copy;
    }
  }

  private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Deque<Visit> queue = new ArrayDeque<>();
  private final Map<Class<?>, Shape> shapes = new HashMap<>();
  private final IdentityHashMap<Field, String> fieldNames = new IdentityHashMap<>();
  private final Map<String, String> blindSpots = new LinkedHashMap<>();
  private final SynchronizedReader synchronizedReader = new SynchronizedReader();

  // The references that may yet be followed, for the value at hand and for all of them.
  private final long stepsPerValue;
  private long steps;
  private long stepsInAll;

  Walk(int handles) {
    stepsPerValue = 200_000 + 8L * handles;
    stepsInAll = 10 * stepsPerValue;
  }

  /** Keeps the walk out of a value that has its own turn. Returns false if another has it too. */
  boolean reserve(Object value) {
    return seen.add(value);
  }

  /** Tells {@code found} of each handle that a reserved object leads to. */
  void search(Object start, FieldPath path, BiConsumer<Handle, FieldPath> found) {
    long allowed = Math.min(stepsPerValue, stepsInAll);
    steps = allowed;
    queue.add(new Visit(start, path));
    for (Visit visit = queue.poll(); visit != null; visit = queue.poll()) {
      if (visit.object instanceof Handle handle) {
        found.accept(handle, visit.path);
      } else {
        try {
          expand(visit.object, visit.path);
        } catch (RuntimeException changedMeanwhile) {
          blind(visit.object.getClass(), "which threw as it was read", visit.path);
        }
      }
    }
    stepsInAll -= allowed - steps;
  }

  List<String> blindSpots() {
    return blindSpots.entrySet().stream()
        .map(spot -> spot.getKey() + ", at " + spot.getValue())
        .toList();
  }

  @Override
  public void close() {
    synchronizedReader.close();
  }

  private void expand(Object object, FieldPath path) {
    Shape shape = shapes.computeIfAbsent(object.getClass(), Shape::of);
    for (Field field : shape.userFields()) {
      follow(
          Shape.read(field, object), path.field(fieldNames.computeIfAbsent(field, Walk::nameOf)));
    }
    for (Field field : shape.libraryFields()) {
      Object next = Shape.read(field, object);
      // Of the JDK's objects, only arrays and collections hold anything for the library.
      if (next instanceof Collection
          || next instanceof Object[]
          || (next != null && next.getClass().getClassLoader() != null)) {
        follow(next, path);
      }
    }
    if (object instanceof Object[] array) {
      followAll(Arrays.asList(array), path.then("[]"));
    } else if (shape.isJdkContainer()) {
      expandContainer(object, shape, path);
    } else if (object instanceof Optional<?> optional) {
      follow(optional.orElse(null), path);
    } else if (object instanceof AtomicReference<?> reference) {
      follow(reference.get(), path);
    } else if (object instanceof AtomicReferenceArray<?> array) {
      FieldPath element = path.then("[]");
      for (int i = 0; i < array.length() && follow(array.get(i), element); i++) {}
    } else if (object instanceof CompletableFuture<?> future
        && future.isDone()
        && !future.isCompletedExceptionally()) {
      follow(future.getNow(null), path);
    } else if (object instanceof Proxy proxy) {
      follow(Proxy.getInvocationHandler(proxy), path);
    } else if (shape.isOpaque()) {
      blind(object.getClass(), "which cannot be read from here", path);
    }
  }

  private void expandContainer(Object container, Shape shape, FieldPath path) {
    long limit = steps + 1;
    Contents contents =
        shape.isSynchronized()
            ? synchronizedReader.tryRead(container, () -> Contents.copy(container, limit))
            : Contents.of(container);
    if (contents == null) {
      blind(container.getClass(), "which another thread has locked", path);
      return;
    }
    followAll(contents.elements, path.then("[]"));
    followAll(contents.keys, path.then("[key]"));
  }

  private void followAll(Iterable<? extends @Nullable Object> elements, FieldPath path) {
    for (Object element : elements) {
      if (!follow(element, path)) {
        return;
      }
    }
  }

  /** Returns false once there are no steps left. */
  private boolean follow(@Nullable Object next, FieldPath path) {
    if (steps == 0) {
      blindSpots.computeIfAbsent("objects past the limit of the walk", unused -> path.toString());
      return false;
    }
    steps--;
    if (next != null && seen.add(next)) {
      queue.add(new Visit(next, path));
    }
    return true;
  }

  private void blind(Class<?> type, String why, FieldPath path) {
    if (blindSpots.size() < MAX_BLIND_SPOTS) {
      blindSpots.computeIfAbsent(
          Text.plain(type.getTypeName()) + ", " + why, unused -> path.toString());
    }
  }

  private static String nameOf(Field field) {
    return Text.brief(field.getDeclaringClass()) + "." + Text.plain(field.getName());
  }
}
