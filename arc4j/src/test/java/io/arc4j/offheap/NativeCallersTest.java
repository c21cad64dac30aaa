package io.arc4j.offheap;

import static io.arc4j.Threads.join;
import static io.arc4j.Threads.start;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.arc4j.ChildProcess;
import io.arc4j.Logged;
import io.arc4j.Strong;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.VarHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Against real C, compiled here. Each case has a JVM of its own, since a fault would kill it. */
class NativeCallersTest {
  @TempDir static Path directory;

  @BeforeAll
  static void compile() throws Exception {
    for (String name : List.of("arc4j.h", "callers.c", "caller.cpp", "counting-malloc.c")) {
      try (InputStream resource = ClassLoader.getSystemResourceAsStream(name)) {
        Files.copy(resource, directory.resolve(name));
      }
    }
    List<String> command =
        new ArrayList<>(
            List.of(
                "cc -std=c11 -Wall -Wextra -Wpedantic -Werror -O2 -pthread -shared -fPIC -o"
                    .split(" ", -1)));
    command.addAll(List.of(library(), directory.resolve("callers.c").toString()));
    try {
      ChildProcess.run(command);
    } catch (IOException noCompiler) {
      assumeTrue(System.getenv("CI") != null, "These tests need a C compiler on the PATH, as cc.");
      throw noCompiler;
    }
  }

  private static String library() {
    return directory.resolve("callers.so").toString();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "pthreadsCountWhileJavaDoes",
        "aNativeCallHoldsItsViewOpen",
        "noFailureEscapesIntoC"
      })
  void inAJvmOfItsOwn(String test) throws Exception {
    assertThat(ChildProcess.java(Cases.class, library(), test).strip()).isEqualTo("passed");
  }

  @Test
  void theHeaderWorksInCxx() throws Exception {
    String program = directory.resolve("caller").toString();
    String source = directory.resolve("caller.cpp").toString();
    ChildProcess.run(
        List.of("c++", "-std=c++11", "-Wall", "-Wextra", "-Werror", "-o", program, source));

    assertThat(ChildProcess.run(List.of(program))).isEmpty(); // It has exited with 0.
  }

  @Test
  void aShutdownHookMayMakeTheLastRelease() throws Exception {
    assertThat(ChildProcess.java(Cases.class, library(), "releaseInAHook").lines())
        .containsExactly("passed", "deinit");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void blocksComeFromAPreloadedAllocator() throws Exception {
    String preloaded = directory.resolve("counting-malloc.so").toString();
    String source = directory.resolve("counting-malloc.c").toString();
    ChildProcess.run(List.of("cc", "-shared", "-fPIC", "-o", preloaded, source));

    List<String> command = new ArrayList<>(List.of("env", "LD_PRELOAD=" + preloaded));
    command.addAll(
        ChildProcess.javaCommand(
            List.of("--enable-native-access=ALL-UNNAMED"), Cases.class, preloaded, "countMallocs"));

    assertThat(ChildProcess.run(command).strip()).isEqualTo("passed");
  }

  @SuppressWarnings("restricted")
  record Cases(SymbolLookup library, OffHeap heap) {
    public static void main(String[] args) throws Exception {
      var cases =
          new Cases(
              SymbolLookup.libraryLookup(Path.of(args[0]), Arena.global()), OffHeap.unlimited());
      Cases.class.getDeclaredMethod(args[1]).invoke(cases);
      assertThat(cases.heap.usedBytes()).isZero();
      System.out.println("passed");
    }

    private void call(String function, MemorySegment... pointers) {
      var layouts = Collections.nCopies(pointers.length, ADDRESS).toArray(MemoryLayout[]::new);
      try {
        Linker.nativeLinker()
            .downcallHandle(
                library.find(function).orElseThrow(), FunctionDescriptor.ofVoid(layouts))
            .invokeWithArguments(List.of(pointers));
      } catch (Throwable e) {
        throw new AssertionError(e);
      }
    }

    void releaseInAHook() {
      try (Strong<String> value = Strong.of("deinit", Cases::print)) {
        MemorySegment pointer = NativeRef.export(value);
        var release =
            Linker.nativeLinker()
                .downcallHandle(NativeRef.releaseFunction(), FunctionDescriptor.ofVoid(ADDRESS));
        Runnable hook =
            MethodHandleProxies.asInterfaceInstance(Runnable.class, release.bindTo(pointer));
        Runtime.getRuntime().addShutdownHook(new Thread(hook));
      }
    }

    private static void print(String line) {
      System.out.println(line);
    }

    void countMallocs() {
      MemorySegment count = library.find("odd_mallocs").orElseThrow().reinterpret(8);
      long before = count.get(JAVA_LONG, 0);
      for (int i = 0; i < 100; i++) {
        heap.allocate(777).close();
      }
      assertThat(count.get(JAVA_LONG, 0) - before).isGreaterThanOrEqualTo(100);
    }

    void pthreadsCountWhileJavaDoes() {
      List<long[]> tallies = new CopyOnWriteArrayList<>();
      var closer = new AtomicReference<Thread>();
      try (Strong<Block> block =
          heap.allocate(
              MemoryLayout.sequenceLayout(3, JAVA_LONG),
              data -> {
                tallies.add(data.toArray(JAVA_LONG));
                closer.set(Thread.currentThread());
              })) {
        MemorySegment pointer = NativeRef.exportData(block);
        call("start_threads", pointer);
        for (int i = 0; i < 100_000; i++) {
          NativeRef.retain(pointer);
          NativeRef.release(NativeRef.exportData(block));
          NativeRef.release(pointer);
        }
        NativeRef.release(pointer);
      }
      assertThat(tallies).isEmpty();

      call("finish_threads");

      assertThat(tallies).containsExactly(new long[] {200_000, 200_000, 200_000});
      assertThat(closer.get()).isNotSameAs(Thread.currentThread());
    }

    void aNativeCallHoldsItsViewOpen() {
      VarHandle flag = JAVA_INT.varHandle();
      try (Strong<Block> block = heap.allocate(12);
          View view = View.shared(block)) {
        MemorySegment flags = view.segment();
        Future<?> caller = start(Executors.callable(() -> call("block_on", flags)));
        while ((int) flag.getVolatile(flags, 0L) == 0) {
          Thread.onSpinWait();
        }

        block.close();
        assertThatIllegalStateException()
            .isThrownBy(view::close)
            .withMessageContaining("stays open");
        assertThat(heap.usedBytes()).isEqualTo(12);

        flag.setVolatile(view.segment(), 4L, 1);
        join(caller);
        assertThat(flags.get(JAVA_INT, 8)).isOne();
      }
    }

    void noFailureEscapesIntoC() {
      var failure = new AssertionError("from the deinit");
      var deinits = new AtomicInteger();
      Supplier<MemorySegment> export =
          () -> {
            try (Strong<Block> block =
                heap.allocate(
                    JAVA_INT,
                    _ -> {
                      deinits.incrementAndGet();
                      throw failure;
                    })) {
              return NativeRef.export(block);
            }
          };
      try (var logged = new Logged()) {
        call("release_inline", export.get());
        call("release_inline", MemorySegment.NULL);
        MemorySegment pointer = export.get();
        call("call", NativeRef.retainFunction(), pointer);
        call("call", NativeRef.releaseFunction(), pointer);
        call("call", NativeRef.releaseFunction(), MemorySegment.NULL);
        assertThat(deinits).hasValue(1);
        call("call", NativeRef.releaseFunction(), pointer);
        call("call", NativeRef.releaseFunction(), pointer);

        assertThat(deinits).hasValue(2);
        assertThat(logged.failures()).hasSize(3).startsWith(failure, failure);
        assertThat(logged.failures().getLast()).hasMessageContaining("not exported");
      }
    }
  }
}
