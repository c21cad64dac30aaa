package io.arc4j.leaks.record;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.ChildProcess;
import io.arc4j.Confined;
import io.arc4j.Strong;
import io.arc4j.leaks.LeakTracker;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The system property is read once, so each case has a JVM of its own. */
class ProductionModeTest {
  private static final String WARNING = "A handle became unreachable without being closed";

  private static String run(String mode, Class<?> main, String... options) throws Exception {
    List<String> all = new ArrayList<>(List.of(options));
    all.addAll(List.of("-Darc4j.leaks=" + mode, "-Xmx128m", "-Xmn4m"));
    return ChildProcess.java(all, main);
  }

  /** Lets the collector find lost handles, and gives the library opens at which to notice. */
  private static void collect() throws InterruptedException {
    for (int round = 0; round < 3; round++) {
      var queue = new ReferenceQueue<Object>();
      var sentinel = new PhantomReference<>(new Object(), queue);
      System.gc();
      if (!sentinel.equals(queue.remove())) {
        throw new AssertionError();
      }
      for (int i = 0; i < 20_000; i++) {
        Strong.of("balanced", unused -> {}).close();
      }
    }
  }

  static final class Leaky {
    public static void main(String[] args) throws InterruptedException {
      for (int i = 0; i < 50_000; i++) {
        forget();
      }
      collect();
    }

    static void forget() {
      var cycle = new ArrayList<Object>();
      cycle.add(Strong.of(cycle, unused -> System.out.println("closed for the user")));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"sample", "all"})
  void aLostHandleIsReportedOncePerSiteWithJavaBaseAlone(String mode) throws Exception {
    assertThat(run(mode, Leaky.class, "--limit-modules", "java.base"))
        .containsOnlyOnce(WARNING)
        .contains(
            "Strong<java.util.ArrayList> from Strong.of",
            "at io.arc4j.leaks.record.ProductionModeTest$Leaky.forget(")
        .doesNotContain("closed for the user");
  }

  @Test
  void offReportsNothing() throws Exception {
    assertThat(run("off", Leaky.class)).isEmpty();
  }

  static final class Recorded {
    public static void main(String[] args) throws Exception {
      Path file = Files.createTempFile("leaks", ".jfr");
      try (var recording = new Recording()) {
        recording.start();
        Leaky.forget();
        collect();
        recording.dump(file);
        for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
          System.out.println(
              event.getEventType().getName()
                  + " "
                  + event.getString("handle")
                  + " "
                  + event.getString("takenAt"));
        }
      } finally {
        Files.delete(file);
      }
    }
  }

  @Test
  void aLostHandleIsAFlightRecorderEventToo() throws Exception {
    assertThat(run("all", Recorded.class))
        .containsOnlyOnce(
            "io.arc4j.Leak Strong<java.util.ArrayList>"
                + " io.arc4j.leaks.record.ProductionModeTest$Leaky.forget(");
  }

  static final class Balanced {
    public static void main(String[] args) throws InterruptedException {
      Set<Thread> before = Thread.getAllStackTraces().keySet();
      for (int i = 0; i < 100_000; i++) {
        try (Strong<String> first = Strong.of("value", unused -> {})) {
          first.weak().close();
          first.unowned().close();
          first.confine().close();
          first.retain().move().close();
          Strong.immortal("never closed");
        }
      }
      collect();
      System.out.print(
          before.containsAll(Thread.getAllStackTraces().keySet()) ? "" : "a new thread");
    }
  }

  @Test
  void aHotLoopOfBalancedHandlesUnderFrequentCollectionsGivesNoReport() throws Exception {
    assertThat(run("all", Balanced.class)).isEmpty();
  }

  static final class Hoarder {
    public static void main(String[] args) {
      List<Object> kept = new ArrayList<>();
      Strong<String> owner = Strong.of("value", unused -> {});
      while (kept.size() < 1_000_000) {
        kept.add(owner.retain());
      }
      System.out.print(Watchdog.watching());
    }
  }

  @Test
  void aMillionOpenHandlesFitASmallHeap() throws Exception {
    assertThat(run("all", Hoarder.class)).isEqualTo("100000");
  }

  static final class Misconfigured {
    public static void main(String[] args) {
      AutoCloseable resource = () -> System.out.println("closed");
      for (Runnable attempt :
          List.<Runnable>of(
              () -> Strong.of(resource), () -> Confined.of(resource), LeakTracker::start)) {
        try {
          attempt.run();
        } catch (IllegalArgumentException e) {
          System.out.println(e.getMessage());
        }
      }
    }
  }

  @Test
  void anyOtherValueIsAnErrorAtEveryAttemptAndLeaksNothing() throws Exception {
    String error = "-Darc4j.leaks must be off, sample or all, but is \"paranoid\".";

    assertThat(run("paranoid", Misconfigured.class).lines())
        .containsExactly("closed", error, "closed", error, error);
  }
}
