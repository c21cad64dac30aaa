package io.arc4j.junit;

import static java.lang.invoke.MethodType.methodType;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Suppression;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import org.junit.jupiter.api.Test;

/**
 * Lets the module of a test read JUnit's.
 *
 * <p>Surefire lets that module read the class path, where JUnit usually is. But arc4j's module has
 * to name JUnit's, or {@link LeakCheck} could not implement its interfaces. Surefire then moves
 * JUnit to the module path, and the test's first assertion fails with an IllegalAccessError.
 *
 * <p>Only a module's own code can add to what it reads. Surefire opens the test's package to arc4j,
 * so this class puts a copy of {@link AddReads} there.
 */
final class ModuleAccess {
  private ModuleAccess() {}

  static synchronized void letReadJunit(Class<?> test) {
    Module junit = Test.class.getModule();
    Module self = ModuleAccess.class.getModule();
    if (test.getModule().canRead(junit) || !test.getModule().isOpen(test.getPackageName(), self)) {
      return;
    }
    try {
      self.addReads(test.getModule());
      var inside = MethodHandles.privateLookupIn(test, MethodHandles.lookup());
      Class<?> copy = inside.defineClass(addReadsNamed(test.getPackageName() + ".Arc4jAddReads"));
      inside.findStatic(copy, "add", methodType(void.class, Module.class)).invokeExact(junit);
    } catch (Throwable e) {
      throw Suppression.rethrow(e);
    }
  }

  private static byte[] addReadsNamed(String name) throws IOException {
    try (InputStream file = requireNonNull(AddReads.class.getResourceAsStream("AddReads.class"))) {
      return new String(file.readAllBytes(), ISO_8859_1)
          .replace(asConstant(AddReads.class.getName()), asConstant(name))
          .getBytes(ISO_8859_1);
    }
  }

  /** Returns a class's name as a class file stores it, with one character for each byte. */
  private static String asConstant(String className) throws IOException {
    var bytes = new ByteArrayOutputStream();
    new DataOutputStream(bytes).writeUTF(className.replace('.', '/'));
    return bytes.toString(ISO_8859_1);
  }
}
