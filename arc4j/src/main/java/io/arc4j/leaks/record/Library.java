package io.arc4j.leaks.record;

import java.lang.reflect.Type;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells the library's own classes from those of its users, who may share its packages' names. */
public final class Library {
  /** Reports leave out the handles of a value that goes by this name. */
  static final String UNREPORTED = "";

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

  /**
   * Returns what reports call one of the library's own values, which users do not know, or null for
   * any other. It goes by the name, because Java 17 cannot load these classes.
   */
  static @Nullable String reportedAs(Type type) {
    return switch (type.getTypeName()) {
      case "io.arc4j.offheap.StackMemory" -> "NativeStack";
      case "io.arc4j.offheap.Export" -> UNREPORTED;
      default -> null;
    };
  }
}
