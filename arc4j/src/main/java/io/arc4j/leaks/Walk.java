package io.arc4j.leaks;

import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the handles that values hold, breadth first. Each object is looked at once in a report, on
 * behalf of the first value to reach it, so the time is linear however much the values share.
 */
final class Walk {
  private static final int MAX_BLIND_SPOTS = 10;

  private record Visit(Object object, Trail trail) {}

  private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Deque<Visit> queue = new ArrayDeque<>();
  private final Map<Class<?>, Shape> shapes = new HashMap<>();
  private final IdentityHashMap<Field, String> fieldNames = new IdentityHashMap<>();
  private final Map<String, String> blindSpots = new LinkedHashMap<>();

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
  void search(Object start, Trail trail, BiConsumer<Handle, Trail> found) {
    long allowed = Math.min(stepsPerValue, stepsInAll);
    steps = allowed;
    queue.add(new Visit(start, trail));
    for (Visit visit = queue.poll(); visit != null; visit = queue.poll()) {
      if (visit.object instanceof Handle handle) {
        found.accept(handle, visit.trail);
      } else {
        try {
          expand(visit.object, visit.trail);
        } catch (RuntimeException changedMeanwhile) {
          blind(visit.object.getClass(), "which threw as it was read", visit.trail);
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

  private void expand(Object object, Trail trail) {
    Shape shape = shapes.computeIfAbsent(object.getClass(), Shape::of);
    for (Field field : shape.userFields()) {
      follow(
          Shape.read(field, object), trail.field(fieldNames.computeIfAbsent(field, Walk::nameOf)));
    }
    for (Field field : shape.libraryFields()) {
      Object next = Shape.read(field, object);
      // Of the JDK's objects, only collections hold anything for the library.
      if (next instanceof Collection
          || (next != null && next.getClass().getClassLoader() != null)) {
        follow(next, trail);
      }
    }
    switch (object) {
      case Object[] array -> followAll(Arrays.asList(array), trail.then("[]"));
      case Collection<?> elements when shape.isJdkContainer() ->
          followAll(elements, trail.then("[]"));
      case Map<?, ?> map when shape.isJdkContainer() -> {
        followAll(map.values(), trail.then("[]"));
        if (!(map instanceof WeakHashMap)) {
          followAll(map.keySet(), trail.then("[key]"));
        }
      }
      case Optional<?> optional -> follow(optional.orElse(null), trail);
      case AtomicReference<?> reference -> follow(reference.get(), trail);
      case AtomicReferenceArray<?> array -> {
        Trail element = trail.then("[]");
        for (int i = 0; i < array.length() && follow(array.get(i), element); i++) {}
      }
      case CompletableFuture<?> future when future.state() == Future.State.SUCCESS ->
          follow(future.resultNow(), trail);
      case Proxy proxy -> follow(Proxy.getInvocationHandler(proxy), trail);
      default -> {
        if (shape.isOpaque()) {
          blind(object.getClass(), "which cannot be read from here", trail);
        }
      }
    }
  }

  private void followAll(Iterable<? extends @Nullable Object> elements, Trail trail) {
    for (Object element : elements) {
      if (!follow(element, trail)) {
        return;
      }
    }
  }

  /** Returns false once there are no steps left. */
  private boolean follow(@Nullable Object next, Trail trail) {
    if (steps == 0) {
      blindSpots.computeIfAbsent("objects past the limit of the walk", _ -> trail.toString());
      return false;
    }
    steps--;
    if (next != null && seen.add(next)) {
      queue.add(new Visit(next, trail));
    }
    return true;
  }

  private void blind(Class<?> type, String why, Trail trail) {
    if (blindSpots.size() < MAX_BLIND_SPOTS) {
      blindSpots.computeIfAbsent(
          Text.plain(type.getTypeName()) + ", " + why, _ -> trail.toString());
    }
  }

  private static String nameOf(Field field) {
    return Text.brief(field.getDeclaringClass()) + "." + Text.plain(field.getName());
  }
}
