package io.arc4j.leaks.record;

import java.util.regex.Pattern;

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
}
