package io.arc4j;

import static io.arc4j.Threads.onSmallStack;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.arc4j.junit.LeakCheck;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BuildTest {
  private final Journal journal = new Journal();

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5})
  void aFailureClosesWhatIsOpenNewestFirst(int opened) {
    var failure = new IOException();

    Throwable thrown =
        catchThrowable(() ->
            Strong.build(scope -> {
              for (int i = 1; i <= opened; i++) {
                scope.own(journal.failing("" + i, new IllegalStateException()));
              }
              throw failure;
            }));

    assertThat(thrown).isSameAs(failure);
    assertThat(thrown.getSuppressed()).hasSize(Math.min(opened, 1));
    journal.assertIs(
        IntStream.range(0, opened).mapToObj(i -> "" + (opened - i)).toArray(String[]::new));
  }

  @Test
  void theScopeBecomesTheDeinitAndIsOnlyLent() {
    var lent = new AtomicReference<Scope>();
    try (Strong<String> built =
        Strong.build(scope -> {
          lent.set(scope);
          scope.own(journal.resource("1"));
          scope.own(journal.resource("2"));
          return "value";
        })) {
      lent.get().close();
      assertThatIllegalStateException().isThrownBy(lent.get()::move);
      journal.assertIs();
    }
    journal.assertIs("2", "1");
  }

  @Test
  void aBodyThatMisbehavesLeaksNothing() {
    assertThatNullPointerException()
        .isThrownBy(() ->
            Strong.build(scope -> {
              scope.own(journal.resource("1"));
              return null;
            }))
        .withMessage("body returned null");
    assertThatIllegalStateException()
        .isThrownBy(() ->
            Strong.build(scope -> {
              scope.own(journal.resource("2"));
              scope.close();
              return "value";
            }))
        .withMessageContaining("only lent");
    assertThatNullPointerException().isThrownBy(() -> Strong.build(null)).withMessage("body");
    journal.assertIs("1", "2");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @LeakCheck.Off
  @Tag("large")
  void aMillionLinksUnwindOnASmallStack(boolean throughProjections) {
    int length = 1_000_000;
    var closed = new AtomicInteger();
    Strong<?> head = Strong.immortal("end");
    for (int i = 0; i < length; i++) {
      int turn = i; // Each link closes the next before its own resource, so the far end goes first.
      try (Strong<?> next = head) {
        head =
            Strong.build(scope -> {
              scope.own(() -> closed.compareAndSet(turn, turn + 1));
              return scope.own(throughProjections ? next.project(value -> value) : next);
            });
      }
    }

    onSmallStack(head::close);

    assertThat(closed).hasValue(length);
  }

  @Test
  void eachObjectReportsOnlyTheFailuresWithinItsOwnDeinit() throws Exception {
    var deep = new IllegalStateException("deep");
    var first = new IllegalStateException("first");
    try (Scope watches = Scope.open()) {
      Strong<?> sound = Strong.build(unused -> "sound");
      Strong<?> inner =
          Strong.build(scope -> scope.own(Scope.open()).own(journal.failing("deep", deep)));
      Weak<?> soundWatch = watches.own(sound.weak());
      Weak<?> innerWatch = watches.own(inner.weak());
      Strong<?> outer =
          Strong.build(scope -> {
            scope.own(sound);
            scope.own(inner);
            return scope.own(journal.failing("first", first));
          });
      Weak<?> outerWatch = watches.own(outer.weak());

      assertThatThrownBy(outer::close).isSameAs(first).hasSuppressedException(deep);

      assertThat(soundWatch.awaitDeinit(Duration.ZERO)).isTrue();
      assertThatThrownBy(() -> innerWatch.awaitDeinit(Duration.ZERO)).cause().isSameAs(deep);
      assertThatThrownBy(() -> outerWatch.awaitDeinit(Duration.ZERO)).cause().isSameAs(first);
    }
  }

  /** The same random graph is made twice: from the library's links, and from deinits that nest. */
  @Property(tries = 300, seed = "20261225")
  void theLoopGivesTheOrderOfRecursion(@ForAll long seed) {
    assertThat(tearDown(seed, /* recursively= */ false))
        .isEqualTo(tearDown(seed, /* recursively= */ true));
  }

  private static List<String> tearDown(long seed, boolean recursively) {
    var random = new Random(seed);
    List<String> events = new ArrayList<>();
    List<Strong<?>> nodes = new ArrayList<>();
    for (int id = 0; id < 20; id++) {
      String name = "n" + id;
      AutoCloseable own =
          () -> events.add(name + nodes.stream().map(node -> node.counts().state()).toList());
      List<AutoCloseable> parts = new ArrayList<>(List.of(own));
      if (id > 0 && random.nextInt(3) == 0) {
        nodes.add(nodes.get(random.nextInt(id)).child(unused -> own));
        continue;
      }
      for (int links = id == 0 ? 0 : random.nextInt(4); links > 0; links--) {
        parts.add(random.nextInt(parts.size() + 1), nodes.get(random.nextInt(id)).retain());
      }
      nodes.add(recursively ? Strong.of(parts, BuildTest::closeInReverse) : built(parts));
    }
    List<Strong<?>> order = new ArrayList<>(nodes);
    Collections.shuffle(order, random);
    order.forEach(Strong::close);
    assertThat(events).hasSameSizeAs(nodes);
    return events;
  }

  private static Strong<?> built(List<AutoCloseable> parts) {
    return Strong.build(scope -> {
      parts.forEach(scope::own);
      return parts;
    });
  }

  private static void closeInReverse(List<AutoCloseable> parts) throws Exception {
    for (int i = parts.size() - 1; i >= 0; i--) {
      AutoCloseable part = parts.get(i);
      part.close();
    }
  }

  @Test
  void ofSeveralHandlesWhoseDeinitsFailAWaiterIsToldOfTheFirst() {
    var first = new IllegalStateException();
    var events = new Journal();
    Strong<String> whole =
        Strong.build(scope -> {
          scope.own(Strong.of(events.failing("second", new IllegalArgumentException())));
          scope.own(Strong.of(events.failing("first", first)));
          return "whole";
        });
    CompletableFuture<Void> freed = whole.whenFreed();

    assertThatThrownBy(whole::close).isSameAs(first);

    assertThat(Jdk.exceptionNow(freed)).isSameAs(first);
  }
}
