package io.arc4j;

import static io.arc4j.RefCounts.State.DEAD;
import static io.arc4j.RefCounts.State.FREED;
import static io.arc4j.RefCounts.State.LIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.junit.LeakCheck;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Objects that point at each other, or at themselves. */
class CycleTest {
  private final List<String> deinits = new ArrayList<>();
  private final List<Weak<Node>> kept = new ArrayList<>();

  private final class Node implements AutoCloseable {
    final String name;
    AutoCloseable link;

    Node(String name) {
      this.name = name;
    }

    @Override
    public void close() throws Exception {
      deinits.add(name);
      link.close();
    }
  }

  /** Makes a own b, links b back to a, and closes the outside handles. */
  private List<Strong<Node>> closeRing(Function<Strong<Node>, AutoCloseable> backLink) {
    try (Strong<Node> a = Strong.of(new Node("a"));
        Strong<Node> b = Strong.of(new Node("b"))) {
      a.get().link = b.retain();
      b.get().link = backLink.apply(a);
      return List.of(a, b);
    }
  }

  @Test
  @LeakCheck.Off
  void aStrongCycleIsNeverDeinited() {
    List<Strong<Node>> ring = closeRing(Strong::retain);
    System.gc();

    assertThat(deinits).isEmpty();
    assertThat(ring).map(Strong::counts).containsOnly(new RefCounts(LIVE, 1, 0, 0, false));
  }

  @Test
  void oneWeakLinkLetsBothGo() {
    assertThat(closeRing(Strong::weak)).allMatch(node -> node.counts().state() == DEAD);
    assertThat(deinits).containsExactly("a", "b");
  }

  @Test
  void oneUnownedLinkLetsBothGo() {
    assertThat(closeRing(Strong::unowned)).allMatch(node -> node.counts().state() == DEAD);
    assertThat(deinits).containsExactly("a", "b");
  }

  @Test
  void cyclicLendsAWeakHandleThatLoadsOnceMakeHasReturned() {
    Strong<Node> node =
        Strong.cyclic(self -> {
          assertThat(self.load()).isNull();
          assertThat(self.counts()).isEqualTo(new RefCounts(LIVE, 0, 0, 1, true));
          var made = new Node("self");
          kept.addAll(List.of(self, self.retain()));
          made.link = kept.get(kept.size() - 1);
          return made;
        });

    assertThat(kept.get(0).isOpen()).as("the borrowed handle").isFalse();
    assertThat(kept.get(kept.size() - 1).toString()).contains("CycleTest$Node");
    try (Strong<Node> loaded = kept.get(kept.size() - 1).load()) {
      assertThat(loaded.get()).isSameAs(node.get());
      assertThat(node.counts()).isEqualTo(new RefCounts(LIVE, 2, 0, 1, true));
    }
    node.close();
    assertThat(deinits).containsExactly("self");
    assertThat(node.counts().state()).isEqualTo(DEAD);
  }

  @Test
  void ifMakeThrowsItsWeakHandlesAreDeadForEver() throws Exception {
    var failure = new IOException();
    assertThatThrownBy(() ->
            Strong.<Node, IOException>cyclic(self -> {
              kept.add(self.retain());
              throw failure;
            }))
        .isSameAs(failure);

    try (Weak<Node> orphan = kept.get(0)) {
      assertThat(orphan.load()).isNull();
      assertThat(orphan.awaitDeinit(Duration.ZERO)).isTrue();
      assertThat(orphan.counts()).isEqualTo(new RefCounts(FREED, 0, 0, 1, true));
    }
  }

  @Test
  void makeMustReturnSomething() {
    assertThatNullPointerException()
        .isThrownBy(() -> Strong.cyclic(unused -> null))
        .withMessage("make returned null");
  }
}
