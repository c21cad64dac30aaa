package io.arc4j.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.ChildProcess;
import io.arc4j.Strong;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A process that runs for months must stay flat, and must be able to unload the library. */
class LongLifeTest {
  // So that one collection leaves no garbage, and nothing that the JDK's caches hold softly.
  private static final List<String> OPTIONS =
      List.of(
          "--enable-native-access=ALL-UNNAMED",
          "-XX:+UseSerialGC",
          "-XX:MarkSweepDeadRatio=0",
          "-XX:SoftRefLRUPolicyMSPerMB=0");

  @Test
  void sixtyThousandCyclesRetainNothing() throws Exception {
    assertThat(ChildProcess.java(OPTIONS, LongLife.class, "60000")).contains("trackers");
  }

  @Tag("slow")
  @Test
  void aMillionCyclesRetainNothing() throws Exception {
    String output = ChildProcess.java(OPTIONS, LongLife.class, "1000000");

    assertThat(output).contains("trackers");
    Files.writeString(Path.of("target/long-life.txt"), output);
  }

  @Test
  void aClassLoaderThatUsedEveryFeatureIsCollected() throws Exception {
    assertThat(ChildProcess.java(OPTIONS, EveryFeature.class, home(Strong.class), home(getClass())))
        .startsWith("collected");
  }

  private static String home(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
  }
}
