package io.arc4j.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Handoff;
import io.arc4j.Logged;
import io.arc4j.Scope;
import io.arc4j.Threads;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class TrampolineTest {
  private final List<String> events = new ArrayList<>();

  @Test
  void aCallbackPastTheLimitWaitsForTheOneThatIsRunning() {
    Threads.deepInCallbacks(() -> {
      Trampoline.run(() -> events.add("deferred"));
      events.add("running");
    });

    assertThat(events).containsExactly("running", "deferred");
    assertThat(defers()).isFalse();
  }

  @Test
  void callbacksThatFollowOneAnotherAreNeverPutOff() {
    Trampoline.run(() -> {
      for (int i = 0; i < 100; i++) {
        Trampoline.run(() -> events.add("ran"));
      }
      Threads.deepInCallbacks(() -> events.add("deep"));
      events.add("last");
    });

    assertThat(events).hasSize(102).endsWith("ran", "deep", "last");
  }

  @Test
  void aThreadThatIsAboutToWaitCanCatchUp() {
    Threads.deepInCallbacks(() -> {
      Trampoline.run(() -> events.add("deferred"));
      Trampoline.catchUp();
      events.add("waits");
    });

    assertThat(events).containsExactly("deferred", "waits");
  }

  @Test
  void aCallbackThatThrowsIsLogged() {
    var failure = new IllegalStateException();
    try (var logged = new Logged()) {
      Trampoline.run(() -> {
        throw failure;
      });

      assertThat(logged.failures()).containsExactly(failure);
    }
  }

  @Test
  void aTaskThatFailsDeepInCallbacksLeavesTheThreadAsDeepAsItWas() {
    var isFull = new FutureTask<>(TrampolineTest::defers);

    Threads.deepInCallbacks(() -> {
      var unused =
          Handoff.lend(
              Runnable::run,
              Scope.open(),
              scope -> {
                throw new IOException();
              });
      isFull.run();
    });

    assertThat(Threads.join(isFull)).isTrue();
  }

  private static boolean defers() {
    var hasRun = new AtomicBoolean();
    Trampoline.run(() -> hasRun.set(true));
    return !hasRun.get();
  }
}
