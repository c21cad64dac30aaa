package io.arc4j.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.ChildProcess;
import io.arc4j.Strong;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnJre;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tries every {@link Operation} without stack and without heap, in JVMs of their own. */
class InjectionTest {
  private static String run(Class<?> main, List<String> options, String... arguments)
      throws Exception {
    List<String> all = new ArrayList<>(options);
    all.add("--enable-native-access=ALL-UNNAMED");
    all.add("-XX:MaxJavaStackTraceDepth=16"); // Or filling in traces takes most of the time.
    String output = ChildProcess.java(all, main, arguments);
    assertThat(output).doesNotContain("FAILED");
    return output;
  }

  /** Returns the result of each operation that was swept. */
  private static Stream<String> sweepInterpreted(String... arguments) throws Exception {
    String output = run(StackFaults.class, Initialisers.OPTIONS, arguments);

    // A proxy is a new class, and a map makes a TreeBin when hashes happen to collide. Neither can
    // be initialised beforehand.
    assertThat(Initialisers.startedWithLittleStack(output))
        .filteredOn(started -> !started.startsWith("Strong.as: ") && !started.endsWith("$TreeBin"))
        .isEmpty();
    return output.lines().filter(line -> line.endsWith(" losses"));
  }

  @Test
  @DisabledOnJre(versions = 22, disabledReason = "an overflow can break a lambda for good")
  void atEachDepthOfTheStack() throws Exception {
    assertThat(sweepInterpreted("false")).hasSameSizeAs(Operation.all());
  }

  @Tag("slow")
  @Test
  void atEachDepthWhileLeaksAreTracked() throws Exception {
    assertThat(sweepInterpreted("true")).hasSameSizeAs(Operation.all());
  }

  static Stream<String> operations() {
    return Operation.all().stream().map(Operation::name);
  }

  @Tag("slow")
  @ParameterizedTest
  @MethodSource("operations")
  void atEachDepthInAFreshJvm(String name) throws Exception {
    assertThat(run(StackFaults.class, List.of(), "false", name)).contains(name + ": ");
    assertThat(sweepInterpreted("false", name)).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Strong",
        "Confined",
        "Scope",
        "AtomicStrong",
        "LeakTracker",
        "OffHeap",
        "pooled",
        "pooled, later",
        "log",
        "NativeStack",
        "NativeRef"
      })
  void aFirstUseWithNoStackBreaksNothing(String entry) throws Exception {
    assertThat(run(FirstUse.class, List.of(), entry)).startsWith("works");
  }

  @ParameterizedTest
  @ValueSource(strings = {"off", "all"})
  void atEachAllocation(String leaks, @TempDir Path copy) throws Exception {
    HeapFaults.instrument(
        Path.of(Strong.class.getProtectionDomain().getCodeSource().getLocation().toURI()), copy);
    String classPath = copy + File.pathSeparator + System.getProperty("java.class.path");

    String output = run(HeapFaults.class, List.of("-cp", classPath, "-Darc4j.leaks=" + leaks));

    if (leaks.equals("off")) {
      assertThat(output).contains("Strong.retain: 1 allocations");
      assertThat(
              output
                  .lines()
                  .filter(line -> line.contains(".close") && !line.contains("with an executor")))
          .isNotEmpty()
          .allMatch(line -> line.endsWith(": 0 allocations"));
    }
  }

  @Test
  void withTheRealHeapFull() throws Exception {
    String output = run(FullHeap.class, List.of("-Xmx16m", "-XX:+UseSerialGC", "-XX:-UseTLAB"));

    assertThat(output).contains("Strong.retain: threw", "Strong.close: ran", "Scope.close: ran");
  }
}
