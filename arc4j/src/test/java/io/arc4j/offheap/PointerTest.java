package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Action;
import io.arc4j.DeinitException;
import io.arc4j.Owner;
import io.arc4j.SharedMap;
import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.Weak;
import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakTracker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The addresses here are never read, so they need no memory. The examples bind real libraries. */
class PointerTest {
  private final List<String> events = Collections.synchronizedList(new ArrayList<>());

  private Strong<Pointer> own(String type, Strong<?>... parents) {
    return Pointer.own(type, MemorySegment.ofAddress(8), _ -> events.add(type), parents);
  }

  @Test
  @SuppressWarnings("restricted")
  void aLoanGetsAConfinedSegmentOfTheSameSizeThatThenDies() {
    List<MemorySegment> lent = new ArrayList<>();
    Action<MemorySegment, RuntimeException> borrower =
        segment -> {
          assertThat(List.of(segment.address(), segment.byteSize())).containsExactly(8L, 24L);
          assertThat(segment.isReadOnly()).isTrue();
          assertThat(segment.isAccessibleBy(new Thread(() -> {}))).isFalse();
          lent.add(segment);
        };

    MemorySegment address = MemorySegment.ofAddress(8).reinterpret(24).asReadOnly();

    try (Strong<Pointer> pointer =
        Pointer.own("thing", address, given -> assertThat(given).isSameAs(address))) {
      Pointer.run(pointer, borrower);
      assertThat(pointer.get()).hasToString("Pointer[type=thing]");
    }

    assertThat(lent).hasSize(1).noneMatch(segment -> segment.scope().isAlive());
  }

  @Test
  void aCloseDuringALoanDestroysOnlyAfterIt() {
    Strong<Pointer> pointer = own("thing");

    Pointer.run(
        pointer,
        _ -> {
          pointer.close();
          events.add("still in the call");
        });

    assertThat(events).containsExactly("still in the call", "thing");
    assertThatIllegalStateException()
        .isThrownBy(() -> Pointer.use(pointer, _ -> 0))
        .withMessageStartingWith("Strong<thing> was used after close()");
  }

  @Test
  void aHandleThatWrapsABorrowedPointerLendsOnlyWhileTheRealOneLives() {
    Strong<Pointer> real = own("thing");
    try (Strong<Pointer> wrapper = Strong.of(real.get(), _ -> {})) {
      Pointer.run(
          wrapper,
          _ -> {
            real.close();
            assertThat(events).isEmpty();
          });

      assertThatIllegalStateException()
          .isThrownBy(() -> Pointer.use(wrapper, _ -> 0))
          .withMessageContaining("thing");
    }
  }

  @Test
  void parentsOfAnyKindAreReleasedAfterTheDestroyLastFirst() {
    Strong<Pointer> child;
    try (Strong<Pointer> first = own("first");
        Strong<String> second = Strong.of("second", events::add)) {
      child = own("child", first, second, Strong.immortal(""));
    }
    assertThat(events).isEmpty();

    child.close();

    assertThat(events).containsExactly("child", "second", "first");
  }

  @Test
  void aDestroyThatThrowsStillReleasesTheParentsAndIsNamed() {
    Strong<Pointer> child;
    try (Strong<Pointer> parent = own("parent")) {
      child =
          Pointer.own(
              "child",
              MemorySegment.ofAddress(8),
              _ -> {
                throw new IOException();
              },
              parent);
    }

    assertThatExceptionOfType(DeinitException.class)
        .isThrownBy(child::close)
        .withMessageContaining("child");

    assertThat(events).containsExactly("parent");
  }

  @Test
  @LeakCheck.Off // It opens too many handles to record.
  void aLongChainThroughSecondParentsNeedsNoStack() {
    try (Strong<Pointer> context = own("context")) {
      Strong<Pointer> last = own("link");
      for (int i = 1; i < 100_000; i++) {
        try (Strong<Pointer> previous = last) {
          last = own("link", context, previous);
        }
      }

      Threads.onSmallStack(last::close);

      assertThat(events).hasSize(100_000);
    }
  }

  @Test
  void theFirstParentWithAnExecutorPassesItOn() {
    var first = new ArrayDeque<Runnable>();
    var second = new ArrayDeque<Runnable>();
    try (Strong<Pointer> plain = own("plain");
        Strong<Pointer> bound = own("bound").deinitOn(first::add);
        Strong<Pointer> other = own("other").deinitOn(second::add)) {
      own("child", plain, bound, other).close();

      assertThat(events).isEmpty();
      first.remove().run();
      assertThat(events).containsExactly("child");
    }
    first.remove().run();
    second.remove().run();
  }

  @Test
  void whatIsNoObjectIsRefusedAndNotDestroyed() {
    MemorySegment dead;
    try (Arena arena = Arena.ofConfined()) {
      dead = arena.allocate(1);
    }
    Map.of("NULL", MemorySegment.NULL, "heap", MemorySegment.ofArray(new byte[1]), "closed", dead)
        .forEach((word, address) ->
            assertThatIllegalArgumentException()
                .isThrownBy(() -> Pointer.own("thing", address, _ -> events.add("destroyed")))
                .withMessageContainingAll("thing", word));

    assertThat(events).isEmpty();
  }

  @Test
  void anyOtherRefusalDestroysTheObjectBeforeItsParents() {
    Strong<Pointer> closed = own("closed");
    closed.close();
    try (Strong<Pointer> parent = own("parent")) {
      assertThatIllegalStateException()
          .isThrownBy(() -> own("a", parent, closed))
          .withMessageContaining("Strong<closed>");
      assertThatNullPointerException()
          .isThrownBy(() -> own("b", parent, null))
          .withMessage("parent");
      assertThatNullPointerException()
          .isThrownBy(() -> own("c", (Strong<?>[]) null))
          .withMessage("parents");
      assertThatNullPointerException().isThrownBy(() -> own(null, parent)).withMessage("type");
    }

    assertThat(events).containsExactly("closed", "a", "b", "c", null, "parent");
  }

  @Test
  void anArenaThatIsClosedUnderAPointerStopsItsLoans() {
    Strong<Pointer> pointer;
    try (Arena arena = Arena.ofConfined()) {
      pointer = Pointer.own("thing", arena.allocate(8), _ -> events.add("destroyed"));
    }

    assertThatIllegalStateException()
        .isThrownBy(() -> Pointer.use(pointer, _ -> 0))
        .withMessageContaining("arena");
    assertThatIllegalStateException().isThrownBy(pointer::close);
    assertThat(events).isEmpty();
  }

  @Test
  void consumeRunsHereInPlaceOfTheDestroyAndThenReleasesTheParents() {
    Strong<Pointer> pointer;
    try (Strong<Pointer> parent = own("parent")) {
      pointer = own("thing", parent).deinitOn(_ -> events.add("the executor"));
    }
    var freed = pointer.whenFreed();
    try (Weak<Pointer> weak = pointer.weak()) {
      long address =
          Pointer.consume(
              pointer,
              segment -> {
                assertThat(weak.load()).isNull();
                events.add("consumed");
                return segment.address();
              });

      assertThat(address).isEqualTo(8);
    }
    assertThat(events).containsExactly("consumed", "parent");
    assertThat(freed).isCompleted();
    assertThatIllegalStateException().isThrownBy(() -> Pointer.consume(pointer, _ -> 0));
  }

  @Test
  void aConsumingBodyThatThrowsHasStillTakenTheObject() {
    var failure = new IOException();
    try (Strong<Pointer> parent = own("parent")) {
      assertThatThrownBy(() ->
              Pointer.consume(
                  own("thing", parent),
                  _ -> {
                    throw failure;
                  }))
          .isSameAs(failure);
      assertThatNullPointerException()
          .isThrownBy(() -> Pointer.consume(own("untaken", parent), null));
    }

    assertThat(events).containsExactly("untaken", "parent");
  }

  @Test
  void consumeRefusesWhileThereIsAnotherOwnerOfAnyKind() {
    Strong<Pointer> pointer = own("thing");
    Strong<Pointer> second = pointer.retain();
    Strong<Pointer> child = own("child", pointer);

    assertThatIllegalStateException()
        .isThrownBy(() -> Pointer.consume(second, _ -> 0))
        .withMessageContainingAll("thing", "another owner");
    assertThat(second.isOpen()).isFalse();
    child.close();
    Pointer.run(
        pointer,
        _ -> assertThatIllegalStateException().isThrownBy(() -> Pointer.consume(pointer, _ -> 0)));

    assertThat(events).containsExactly("child", "thing");
  }

  @Test
  void aConsumedKeyOfASharedMapIsForgottenAndDoesNotWaitForItself() {
    var map = new SharedMap<Long, Pointer>();

    var _ =
        Pointer.consume(
            map.acquire(8L, _ -> own("first")),
            _ ->
                assertThatIllegalStateException()
                    .isThrownBy(() -> map.acquire(8L, _ -> own("never"))));

    map.acquire(8L, _ -> own("second")).close();
    assertThat(events).containsExactly("second");
  }

  @Test
  @LeakCheck.Off // It reports for itself.
  void aReportNamesTheTypeAndFollowsEachParent() {
    try (LeakTracker tracker = LeakTracker.start()) {
      Strong<Pointer> source = own("source");
      Strong<Pointer> target = own("target");
      try (Strong<Pointer> _ = own("sqlite3_backup\n", source, target)) {
        Owner.closeAll(source, target);

        assertThat(tracker.report().toString())
            .contains("1 x Strong<sqlite3_backup\\u000a> from Pointer.own")
            .doesNotContain("Pointer>");
        assertThat(tracker.holdersOf(target).toString()).contains("sqlite3_backup");
      }
    }
  }
}
