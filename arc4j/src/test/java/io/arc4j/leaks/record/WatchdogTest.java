package io.arc4j.leaks.record;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Logged;
import io.arc4j.Strong;
import io.arc4j.internal.Counted;
import io.arc4j.leaks.record.Watchdog.Watch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plays the collector's part by hand. ProductionModeTest has the real one. */
class WatchdogTest {
  private final Object token = new Object(); // Reachable, so that only a test can lose it.
  private final Logged logged = new Logged();
  private final int watchedBefore = Watchdog.watching(); // Left by a test that has failed.

  @AfterEach
  void nothingIsStillWatched() {
    logged.close();
    assertThat(Watchdog.watching()).isEqualTo(watchedBefore);
  }

  private Watch watch(Site site) {
    return Watchdog.watch(token, Strong.class, UUID.class, site);
  }

  @Test
  void lostHandlesAreReportedOnceForEachSite() {
    var site = new Site();
    watch(site).enqueue();
    watch(site).enqueue();
    watch(new Site()).enqueue();

    assertThat(Watchdog.patrol()).isTrue();

    assertThat(logged.messages())
        .hasSize(2)
        .allSatisfy(
            message -> assertThat(message).contains("Strong<java.util.UUID>", "OnceForEachSite"));
  }

  @Test
  void aHandleThatWasClosedIsNeverReported() {
    Watch watch = watch(new Site());
    watch.cancel();
    assertThat(watch.refersTo(null)).isTrue();
    watch.enqueue();

    assertThat(Watchdog.patrol()).isTrue();

    assertThat(logged.messages()).isEmpty();
  }

  @Test
  void aWatchedHandleIsWatchedUntilItCloses() {
    Counted target = () -> UUID.class;
    Handle handle =
        Handle.opened(Strong.class, /* owns= */ true, target, List.of(), /* watched= */ true);

    assertThat(Watchdog.watching()).isEqualTo(watchedBefore + 1);
    handle.closed();
  }

  @Test
  void onePatrolDoesABoundedShareOfTheWork() {
    var site = new Site();
    for (int i = 0; i < 20; i++) {
      watch(site).enqueue();
    }

    Watchdog.patrol();
    assertThat(Watchdog.watching()).isEqualTo(watchedBefore + 4);
    Watchdog.patrol();
  }

  @Test
  void pastItsLimitItHasNoRoomUntilAHandleCloses() {
    var site = new Site();
    List<Watch> watches = new ArrayList<>();
    while (watchedBefore + watches.size() < 100_000) {
      watches.add(watch(site));
    }

    assertThat(Watchdog.patrol()).isFalse();
    watches.get(0).cancel();
    assertThat(Watchdog.patrol()).isTrue();
    watches.forEach(Watch::cancel);
  }

  @Test
  void aLoggerThatThrowsDoesNotFailThePatrol() {
    List<LogRecord> attempts = new ArrayList<>();
    Logger.getLogger("io.arc4j")
        .setFilter(record -> {
          attempts.add(record);
          throw new IllegalStateException();
        });
    watch(new Site()).enqueue();

    assertThat(Watchdog.patrol()).isTrue();

    assertThat(attempts).hasSize(1);
  }

  @Test
  void aLostHandleIsAnEventOfTheFlightRecorder(@TempDir Path directory) throws IOException {
    Path file = directory.resolve("leaks.jfr");
    try (var recording = new Recording()) {
      recording.enable(LeakEvent.class);
      recording.start();
      watch(new Site()).enqueue();

      Watchdog.patrol();

      recording.dump(file);
    }
    assertThat(RecordingFile.readAllEvents(file).toString()).contains("Strong<java.util.UUID>");
  }
}
