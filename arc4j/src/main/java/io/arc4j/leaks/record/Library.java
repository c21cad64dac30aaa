package io.arc4j.leaks.record;

import io.arc4j.internal.ReportedAs;
import java.lang.reflect.Type;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells the library's own classes from those of its users, who may share its packages' names. */
public final class Library {
  private static final Pattern PACKAGES =
      Pattern.compile("io\\.arc4j(\\.(internal|leaks|offheap)(\\.\\w+)?)?");

  private Library() {}

  public static boolean has(Class<?> type) {
    return PACKAGES.matcher(type.getPackageName()).matches()
        && type.getProtectionDomain().equals(Library.class.getProtectionDomain());
  }

  static boolean hasClass(String name) {
    try {
      return name.startsWith("io.arc4j.")
          && has(Class.forName(name, /* initialize= */ false, Library.class.getClassLoader()));
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  /** Returns what reports call one of the library's own values, or null for any other. */
  static @Nullable String reportedAs(Type type) {
    ReportedAs name =
        type instanceof Class<?> own && own.getName().startsWith("io.arc4j.offheap.")
            ? own.getAnnotation(ReportedAs.class)
            : null;
    return name == null ? null : name.value();
  }
}
