package io.arc4j;

import static io.arc4j.RefCounts.State.DEAD;
import static io.arc4j.RefCounts.State.LIVE;
import static io.arc4j.Threads.onSmallStack;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.internal.Counted;
import io.arc4j.junit.LeakCheck;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The order in which objects that depend on one another are torn down. */
class ChildTest {
  private final List<String> deinits = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(strings = {"012", "021", "102", "120", "201", "210"})
  void descendantsGoFirstInWhateverOrderTheHandlesClose(String order) {
    Strong<String> parent = Strong.of("parent", deinits::add);
    Strong<String> child = parent.child(unused -> "child", deinits::add);
    Strong<String> grandchild = child.child(unused -> "grandchild", deinits::add);

    order.chars().forEach(digit -> List.of(parent, child, grandchild).get(digit - '0').close());

    assertThat(deinits).containsExactly("grandchild", "child", "parent");
  }

  @Test
  void aChildHasItsOwnCountsAndHoldsOneOfItsParents() {
    var resource = new Probe();
    try (Strong<String> parent = Strong.of("parent", deinits::add)) {
      try (Strong<Probe> child = parent.child(unused -> resource);
          Strong<Probe> second = child.retain();
          Weak<Probe> weak = child.weak()) {
        assertThat(child.counts()).isEqualTo(new RefCounts(LIVE, 2, 0, 1, true));
        assertThat(parent.counts()).isEqualTo(new RefCounts(LIVE, 2, 0, 0, false));
      }
      resource.assertClosedOnce();
      assertThat(parent.counts().strong()).isOne();
    }
  }

  @Test
  void anUnownedHandleToAChildDoesNotHoldItsParent() {
    Strong<String> parent = Strong.of("parent", deinits::add);
    Strong<String> child = parent.child(unused -> "child", deinits::add);
    try (Unowned<String> unowned = child.unowned()) {
      parent.close();
      child.close();
      assertThat(deinits).containsExactly("child", "parent");
    }
  }

  @Test
  void aProjectionKeepsTheWholeAliveAndNeverClosesThePart() {
    var part = new Probe();
    Strong<Probe> projection;
    try (Strong<List<Probe>> whole = Strong.of(List.of(part), unused -> deinits.add("whole"))) {
      projection = whole.project(list -> list.get(0));
    }
    assertThat(projection.get()).isSameAs(part);
    assertThat(deinits).isEmpty();

    projection.close();
    assertThat(deinits).containsExactly("whole");
    part.assertOpen();
  }

  @Test
  void aParentOutlivesTheOpeningOfItsChildThoughItsHandleCloses() {
    Strong<String> parent = Strong.of("parent", deinits::add);
    Strong<String> child =
        parent.child(
            unused -> {
              parent.close();
              return "child";
            },
            deinits::add);
    assertThat(deinits).isEmpty();

    child.close();
    assertThat(deinits).containsExactly("child", "parent");
  }

  @Test
  void everyLinkIsTornDownAndTheFirstFailureCarriesTheRest() {
    Deinit<Exception> fail =
        failure -> {
          throw failure;
        };
    var first = new IllegalStateException("grandchild");
    var second = new IOException("child");
    var third = new IllegalArgumentException("parent");
    Strong<Exception> grandchild;
    try (Strong<Exception> parent = Strong.of(third, fail);
        Strong<Exception> child = parent.child(unused -> second, fail)) {
      grandchild = child.child(unused -> first, fail);
    }

    assertThatThrownBy(grandchild::close).isSameAs(first);
    assertThat(first.getSuppressed()).hasSize(2).endsWith(third);
    assertThat(first.getSuppressed()[0]).isInstanceOf(DeinitException.class).hasCause(second);
  }

  @Test
  @LeakCheck.Off
  @Tag("large")
  void aChainOfTenMillionUnwindsFromItsTipAndStopsAtAnotherOwner() {
    int length = 10_000_000;
    int shared = 1_000;
    var next = new AtomicInteger(length);
    Deinit<Integer> inOrder =
        depth -> {
          if (depth != next.getAndDecrement()) {
            throw new AssertionError("out of order at depth " + depth);
          }
        };
    Strong<Integer> tip = Strong.of(0, inOrder);
    Strong<Integer> otherOwner = null;
    for (int depth = 1; depth <= length; depth++) {
      try (Strong<Integer> parent = tip) {
        tip = parent.child(above -> above + 1, inOrder);
      }
      if (depth == shared) {
        otherOwner = tip.retain();
      }
    }

    onSmallStack(tip::close);
    assertThat(next).hasValue(shared);
    assertThat(otherOwner.counts()).isEqualTo(new RefCounts(LIVE, 1, 0, 0, false));
    onSmallStack(otherOwner::close);
    assertThat(next).hasValue(-1);
  }

  @Test
  @Tag("large")
  void aChainOfProjectionsUnwindsInALoopToo() {
    Strong<String> tip = Strong.of("root", deinits::add);
    for (int i = 0; i < 100_000; i++) {
      try (Strong<String> whole = tip) {
        tip = whole.project(value -> value);
      }
    }
    onSmallStack(tip::close);
    assertThat(deinits).containsExactly("root");
  }

  @Test
  @Tag("large")
  void aCloseInsideADeinitIsOverWhenItReturnsAtEveryDepth() {
    int depth = 1_000;
    List<Integer> finished = new ArrayList<>();
    Strong<Integer> top = Strong.of(0, finished::add);
    for (int level = 1; level <= depth; level++) {
      Strong<Integer> below = top;
      top =
          Strong.of(
              level,
              self -> {
                below.close();
                assertThat(below.counts().state()).isEqualTo(DEAD);
              },
              finished::add);
    }

    Threads.run(Threads.withStack(1024 * 1024), top::close);
    assertThat(finished).isEqualTo(IntStream.rangeClosed(0, depth).boxed().toList());
  }

  private static long links(Strong<?> handle) {
    return Stream.<Counted>iterate(
            handle.object,
            Objects::nonNull,
            object -> object.peekParents().stream().findFirst().orElse(null))
        .count();
  }

  @ParameterizedTest
  @CsvSource({"1, 4", "20, 500"})
  void aWindowOfProjectionsLetsGoOfThoseThatHaveLeftIt(int width, int mostLinks) {
    var root = new Probe();
    Deque<Strong<Probe>> window = new ArrayDeque<>(List.of(Strong.of(root)));
    Strong<Probe> early = window.getLast().project(value -> value);
    window.add(early);
    for (int i = 0; i < 2000; i++) {
      window.add(window.getLast().project(value -> value));
      while (window.size() > width) {
        window.remove().close();
      }
    }

    assertThat(links(window.getLast())).isLessThanOrEqualTo(mostLinks);
    assertThat(early.counts().state()).isEqualTo(RefCounts.State.DEAD);
    root.assertOpen();
    window.forEach(Strong::close);
    root.assertClosedOnce();
  }

  @Test
  void anOpenThatClosesTheLastHandleAndThrowsLeavesTheParentClosed() {
    var resource = new Probe();
    Strong<Probe> last = Strong.of(resource);
    var failure = new IOException();

    assertThatThrownBy(() ->
            last.child(unused -> {
              last.close();
              resource.assertOpen();
              throw failure;
            }))
        .isSameAs(failure);

    resource.assertClosedOnce();
  }
}
