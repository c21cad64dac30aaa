package io.arc4j.examples;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Strong;
import io.arc4j.junit.LeakCheck;
import io.arc4j.offheap.Pointer;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * The manual's examples for jextract, on the C library. The two classes at the end are written by
 * hand, with the members that jextract 22 generates, so that the build does not need that tool.
 */
@ExtendWith(LeakCheck.class)
class JextractTest {
  @Test
  void anObjectIsOwnedAndUsed() {
    assertThat(putOneByte()).isEqualTo('a');
  }

  private static int putOneByte() {
    try (Strong<Pointer> file = Pointer.own("FILE", libc_h.tmpfile(), libc_h::fclose)) {
      return Pointer.use(file, address -> libc_h.fputc('a', address));
    }
  }

  @Test
  void aCallbackIsGuarded() throws ReflectiveOperationException {
    MemorySegment bytes = Arena.ofAuto().allocateFrom(JAVA_BYTE, new byte[] {3, 1, 2});

    try (Strong<Pointer> function =
        comparator((left, right) -> left.get(JAVA_BYTE, 0) - right.get(JAVA_BYTE, 0))) {
      Pointer.run(function, code -> libc_h.qsort(bytes, 3, 1, code));
    }

    assertThat(bytes.toArray(JAVA_BYTE)).containsExactly(1, 2, 3);
  }

  private static Strong<Pointer> comparator(compare_fn.Function compare)
      throws ReflectiveOperationException {
    FunctionDescriptor descriptor = compare_fn.descriptor();
    MethodHandle apply =
        MethodHandles.lookup()
            .findVirtual(compare_fn.Function.class, "apply", descriptor.toMethodType());
    return Pointer.toFunction(apply.bindTo(compare), descriptor, /* onFailure= */ 0);
  }

  @SuppressWarnings({"restricted", "IdentifierName"})
  private static final class libc_h {
    static final MemoryLayout C_POINTER =
        ADDRESS.withTargetLayout(MemoryLayout.sequenceLayout(Long.MAX_VALUE, JAVA_BYTE));

    static MemorySegment tmpfile() {
      return link("tmpfile", FunctionDescriptor.of(C_POINTER)).callForAddress();
    }

    static int fputc(int character, MemorySegment file) {
      return link("fputc", FunctionDescriptor.of(JAVA_INT, JAVA_INT, C_POINTER))
          .callForInt(character, file);
    }

    static int fclose(MemorySegment file) {
      return link("fclose", FunctionDescriptor.of(JAVA_INT, C_POINTER)).callForInt(file);
    }

    static void qsort(MemorySegment base, long count, long size, MemorySegment compare) {
      link("qsort", FunctionDescriptor.ofVoid(C_POINTER, JAVA_LONG, JAVA_LONG, C_POINTER))
          .call(base, count, size, compare);
    }

    private static CFunction link(String name, FunctionDescriptor descriptor) {
      return new CFunction(Linker.nativeLinker().defaultLookup(), name, descriptor);
    }
  }

  @SuppressWarnings({"IdentifierName", "UnusedMethod"})
  private static final class compare_fn {
    interface Function {
      int apply(MemorySegment left, MemorySegment right);
    }

    static FunctionDescriptor descriptor() {
      return FunctionDescriptor.of(JAVA_INT, libc_h.C_POINTER, libc_h.C_POINTER);
    }
  }
}
