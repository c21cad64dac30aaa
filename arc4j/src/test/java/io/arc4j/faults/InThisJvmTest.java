package io.arc4j.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakTracker;
import io.arc4j.leaks.record.Library;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The faults of {@link InjectionTest}, for PIT, which cannot follow that test into its JVMs. This
 * one rewrites the loaded library for good, so no other build runs it.
 */
@Tag("pit")
@LeakCheck.Off
class InThisJvmTest {
  private static boolean isRewritten;

  static List<Operation> operations() {
    return Operation.all();
  }

  @BeforeAll
  static void rewriteTheLibrary() throws Exception {
    if (isRewritten) {
      return;
    }
    isRewritten = true;
    new EveryFeature().call(); // So that no fault strikes a class as it is initialised.
    // By name, since javac warns of the annotations in that class.
    Class<?> agent = Class.forName("net.bytebuddy.agent.ByteBuddyAgent");
    var jvm = (Instrumentation) agent.getMethod("install").invoke(null);
    jvm.addTransformer(
        new ClassFileTransformer() {
          @Override
          public byte[] transform(
              ClassLoader loader, String name, Class<?> loaded, ProtectionDomain in, byte[] bytes) {
            return loaded != null && Library.has(loaded) ? HeapFaults.instrument(bytes) : null;
          }
        },
        /* canRetransform= */ true);
    jvm.retransformClasses(
        Stream.<Class<?>>of(jvm.getAllLoadedClasses())
            .filter(type -> jvm.isModifiableClass(type) && Library.has(type))
            .toArray(Class<?>[]::new));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("operations")
  void atEachAllocation(Operation operation) throws Exception {
    HeapFaults.sweep(operation);
    try (LeakTracker tracker = LeakTracker.startHere()) {
      HeapFaults.sweep(operation);

      assertThat(tracker.report().leaks()).allMatch(it -> it.handle().startsWith("Unfinished"));
    }
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("operations")
  void atEachDepthOfTheStack(Operation operation) {
    assertThat(StackFaults.sweepOnANewThread(operation, /* tracked= */ false)).endsWith(" losses");
  }
}
