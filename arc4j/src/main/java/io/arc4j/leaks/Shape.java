package io.arc4j.leaks;

import io.arc4j.internal.Counted;
import io.arc4j.internal.NotOwned;
import io.arc4j.leaks.record.Ledger;
import io.arc4j.leaks.record.Library;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Hashtable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the walk can see of a class.
 *
 * @param userFields reference fields that a path should name
 * @param libraryFields the library's own, except those marked {@link NotOwned}
 * @param isOpaque whether it has reference fields that its module does not let us read
 * @param isJdkContainer whether the JDK keeps its elements, and can be asked for them
 * @param isSynchronized whether that takes a monitor
 */
record Shape(
    List<Field> userFields,
    List<Field> libraryFields,
    boolean isOpaque,
    boolean isJdkContainer,
    boolean isSynchronized) {
  // These own no handle, or lead to the whole heap.
  private static final List<Class<?>> DEAD_ENDS =
      List.of(
          String.class,
          Number.class,
          Enum.class,
          Class.class,
          ClassLoader.class,
          Module.class,
          Thread.class,
          ThreadGroup.class,
          Reference.class,
          Throwable.class,
          Counted.class,
          Ledger.class,
          LeakReport.class);

  private static final Shape NOTHING = new Shape(List.of(), List.of(), false, false, false);

  static Shape of(Class<?> type) {
    if (DEAD_ENDS.stream().anyMatch(end -> end.isAssignableFrom(type))) {
      return NOTHING;
    }
    List<Field> readable = new ArrayList<>();
    boolean opaque = false;
    boolean jdkContainer = false;
    for (Class<?> level = type; level != null; level = level.getSuperclass()) {
      jdkContainer |= level.getClassLoader() == null && keepsElements(level);
      try {
        for (Field field : level.getDeclaredFields()) {
          if (!Modifier.isStatic(field.getModifiers()) && mayLeadOn(field.getType())) {
            if (field.trySetAccessible()) {
              readable.add(field);
            } else {
              opaque = true;
            }
          }
        }
      } catch (LinkageError missingFieldType) {
        opaque = true;
      }
    }
    if (Library.has(type)) {
      readable.removeIf(field -> field.isAnnotationPresent(NotOwned.class));
      return new Shape(
          List.of(),
          readable,
          /* isOpaque= */ false,
          /* isJdkContainer= */ false,
          /* isSynchronized= */ false);
    }
    return new Shape(
        jdkContainer ? withoutJdkFields(readable) : readable,
        List.of(),
        opaque,
        jdkContainer && isSafeToIterate(type),
        isSynchronized(type));
  }

  static @Nullable Object read(Field field, Object from) {
    try {
      return field.get(from);
    } catch (IllegalAccessException e) {
      throw new LinkageError("It was made accessible: " + field, e);
    }
  }

  private static boolean mayLeadOn(Class<?> type) {
    return type.isArray()
        ? mayLeadOn(type.componentType())
        : !type.isPrimitive() && type != String.class;
  }

  private static boolean keepsElements(Class<?> type) {
    return !Modifier.isAbstract(type.getModifiers())
        && (Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type));
  }

  private static boolean isSynchronized(Class<?> type) {
    return Vector.class.isAssignableFrom(type)
        || Hashtable.class.isAssignableFrom(type)
        || type.getName().startsWith("java.util.Collections$Synchronized");
  }

  /** An override may do anything. */
  private static boolean isSafeToIterate(Class<?> type) {
    return Stream.of(type.getMethods())
        .filter(method -> Set.of("iterator", "values", "keySet").contains(method.getName()))
        .allMatch(method -> method.getDeclaringClass().getClassLoader() == null);
  }

  /** So that a path reads the same whether or not java.util has been opened to us. */
  private static List<Field> withoutJdkFields(List<Field> fields) {
    return fields.stream()
        .filter(field -> field.getDeclaringClass().getClassLoader() != null)
        .toList();
  }
}
