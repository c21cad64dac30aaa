package io.arc4j.leaks;

import static io.arc4j.Threads.onAnotherThread;
import static io.arc4j.Threads.onSmallStack;
import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.AtomicStrong;
import io.arc4j.Confined;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakReport.Cycle;
import io.arc4j.leaks.LeakReport.Leak;
import java.io.Serial;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.Vector;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@LeakCheck.Off
class CycleReportTest {
  private final LeakTracker tracker = LeakTracker.start();

  @AfterEach
  void stop() {
    tracker.close();
  }

  /** A report may call none of these methods. */
  @SuppressWarnings("UnusedVariable")
  static final class Node implements AutoCloseable {
    Object next;
    Object other;

    @Override
    public void close() {}

    @Override
    public String toString() {
      throw new AssertionError();
    }

    @Override
    public boolean equals(Object that) {
      throw new AssertionError();
    }

    @Override
    public int hashCode() {
      throw new AssertionError();
    }
  }

  private static void twoNodes(Function<Strong<Node>, Object> link) {
    try (Strong<Node> a = Strong.of(new Node());
        Strong<Node> b = Strong.of(new Node())) {
      a.get().next = b.retain();
      b.get().next = link.apply(a.retain());
    }
  }

  private List<String> paths() {
    return tracker.report().cycles().stream().map(Cycle::path).toList();
  }

  @Test
  void equalCyclesAreCountedAndGetAdvice() {
    twoNodes(handle -> handle);
    twoNodes(handle -> handle);

    assertThat(tracker.report().toString())
        .startsWith("4 open handles:\n2 x strong cycle: Node.next → Node.next\n")
        .contains("probably Node.next, a Weak handle");
  }

  @Test
  void theCommonestCycleComesFirst() {
    twoNodes(Box::new);
    twoNodes(handle -> handle);
    twoNodes(handle -> handle);

    assertThat(tracker.report().cycles()).extracting(Cycle::count).containsExactly(2, 1);
  }

  @Test
  void theAdviceNamesTheNewerOfTwoPlainFieldsWhereverTheCycleStarts() {
    try (Strong<Node> a = Strong.of(new Node());
        Strong<Node> b = Strong.of(new Node());
        Strong<Node> c = Strong.of(new Node())) {
      a.get().next = b.retain();
      c.get().next = a.retain();
      b.get().other = c.retain();
    }

    assertThat(tracker.report().cycles().get(0).advice()).contains("probably Node.other,");
  }

  @Test
  void theAdviceNamesTheNewestLinkThatIsAPlainField() {
    try (Strong<Node> a = Strong.of(new Node());
        Strong<Node> b = Strong.of(new Node());
        Strong<Node> c = Strong.of(new Node())) {
      a.get().next = b.retain();
      b.get().other = c.retain();
      c.get().next = List.of(a.retain());
    }

    assertThat(tracker.report().cycles().get(0).advice()).contains("probably Node.other,");
  }

  @Test
  void aDropInOfAHiddenInterfaceWorksAndIsFollowed() {
    interface Hidden extends AutoCloseable {
      int answer();
    }
    record Real(List<Object> slot) implements Hidden {
      @Override
      public int answer() {
        return 42;
      }

      @Override
      public void close() {}
    }
    var slot = new ArrayList<Object>();
    try (Strong<Hidden> owner = Strong.of(new Real(slot))) {
      slot.add(owner.as(Hidden.class));
    }

    assertThat(((Hidden) slot.get(0)).answer()).isEqualTo(42);
    assertThat(paths()).containsExactly("Real.slot[]");
  }

  record Box(Object content) {}

  static class Bag extends ArrayList<Object> {
    @Serial private static final long serialVersionUID = 1;
  }

  private static Arguments through(String path, Function<Strong<Node>, Object> link) {
    return Arguments.of(path, link);
  }

  static Stream<Arguments> links() {
    return Stream.of(
        through(" → Box.content", Box::new),
        through("[][]", handle -> new Object[][] {{null, handle}}),
        through("[]", handle -> List.of("first", handle)),
        through("[]", handle -> Collections.unmodifiableSet(new HashSet<>(Set.of(handle)))),
        through("[]", handle -> new ConcurrentHashMap<>(Map.of("key", handle))),
        through("[key]", handle -> new HashMap<>(Map.of(handle, "value"))),
        through("[]", handle -> new AtomicReferenceArray<>(new Object[] {1, handle})),
        through("[]", handle -> Stream.of(handle).collect(toCollection(Bag::new))),
        through(" → lambda.arg$1", handle -> (Runnable) handle::close),
        through(
            "",
            handle ->
                Optional.of(new AtomicReference<>(CompletableFuture.completedFuture(handle)))),
        through("", AtomicStrong::new),
        through("", handle -> closing(handle, handle.confine())),
        through("", handle -> closing(handle, handle.as(AutoCloseable.class))),
        through(" → Node(child)", handle -> closing(handle, handle.child(unused -> new Node()))),
        through(
            " → String(deinit) → lambda.arg$1", handle -> Strong.of("", unused -> handle.close())),
        through(
            " → String(deinit)[]", handle -> Strong.build(scope -> scope.own(handle).toString())),
        through(
            "[][]",
            handle -> {
              Scope scope = Scope.open();
              scope.own(Scope.open()).own(handle);
              return scope;
            }));
  }

  private static Object closing(Strong<Node> handle, Object result) {
    handle.close();
    return result;
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("links")
  void aCycleIsFollowedThrough(String path, Function<Strong<Node>, Object> link) {
    twoNodes(link);

    assertThat(paths())
        .singleElement()
        .isIn("Node.next → Node.next" + path, "Node.next" + path + " → Node.next");
    assertThat(tracker.report().blindSpots()).isEmpty();
  }

  @Test
  void confinedHandlesThatWereNeverSharedFormCyclesToo() {
    try (Confined<Node> byField = Confined.of(new Node())) {
      byField.get().next = byField.retain();
    }
    List<Object> captured = new ArrayList<>();
    captured.add(Confined.of("value", unused -> captured.clear()));

    assertThat(paths()).containsExactly("Node.next", "String(deinit) → lambda.arg$1[]");
  }

  @Test
  void aLongWayToAHandleIsShownByItsLastSteps() {
    try (Strong<Node> node = Strong.of(new Node())) {
      node.get().next = Stream.<Object>iterate(node.retain(), Box::new).skip(8).findFirst().get();
    }

    assertThat(paths()).containsExactly("…" + " → Box.content".repeat(8));
  }

  @Test
  void theAdviceIsNeverToWeakenAChildsLink() {
    try (Strong<Node> parent = Strong.of(new Node())) {
      parent.get().other = parent.child(unused -> new Node());
    }

    assertThat(tracker.report().cycles())
        .singleElement()
        .asString()
        .contains("A child always owns its parent, so make Node.other a Weak");
  }

  @Test
  void weakLinksBorrowedValuesAndDiamondsAreNoCycle() {
    twoNodes(handle -> closing(handle, List.of(handle.weak(), handle.unowned())));
    twoNodes(handle -> new WeakHashMap<>(Map.of(handle, "weak key")));
    Strong<Node> top = Strong.of(new Node());
    Strong<Node> bottom = Strong.of(new Node());
    top.get().next = bottom.retain();
    top.get().other = bottom;
    bottom.get().next = top.get();

    assertThat(paths()).isEmpty();
  }

  @Test
  void twoCyclesThroughOneObjectAreBothShownAndWhatHangsOffThemIsHeld() {
    try (Strong<Node> hub = Strong.of(new Node())) {
      hub.get().next = hub.retain();
      hub.get().other = new Object[] {hub.retain(), Strong.of(new Node())};
    }

    assertThat(paths()).containsExactly("Node.next", "Node.other[]");
    assertThat(tracker.report().leaks())
        .hasSize(2)
        .flatMap(Leak::held)
        .extracting(Leak::via)
        .containsExactly("Strong.of");
  }

  @Test
  void itSaysWhereItCouldNotLook() {
    twoNodes(handle -> new FutureTask<>(handle::get));
    Strong.of(new Node()).get().other = Collections.nCopies(Integer.MAX_VALUE, "endless");
    Strong.of(new Node()).get().next =
        Collections.unmodifiableCollection(
            new AbstractList<>() {
              @Override
              public Object get(int index) {
                throw new ConcurrentModificationException();
              }

              @Override
              public int size() {
                return 1;
              }
            });

    assertThat(paths()).isEmpty();
    assertThat(tracker.report().toString())
        .contains(
            "Could not look into java.util.concurrent.FutureTask, which cannot be read from here,"
                + " at Node.next",
            "objects past the limit of the walk, at Node.other[]",
            "which threw as it was read, at Node.next");
  }

  @Test
  void aValueWithTwoFirstOwnersShowsItsHandlesOnce() {
    var value = new Node();
    Strong.of(value);
    Strong.of(value);
    value.next = Strong.of(new Node());

    assertThat(tracker.report().toDot()).containsOnlyOnce("label=\"Node.next\"");
  }

  @Test
  void itNeitherWaitsForAMonitorNorCallsAnOverride() {
    Object guarded = Collections.synchronizedMap(new HashMap<>());
    Node node = Strong.of(new Node()).get();
    node.next = guarded;
    node.other =
        new Bag() {
          @Serial private static final long serialVersionUID = 1;

          @Override
          public Iterator<Object> iterator() {
            throw new AssertionError();
          }
        };

    synchronized (guarded) {
      onAnotherThread(() ->
          assertThat(tracker.report().blindSpots())
              .anyMatch(spot -> spot.contains("SynchronizedMap"))
              .anyMatch(spot -> spot.endsWith("at Node.other")));
    }
  }

  @Test
  @SuppressWarnings("JdkObsolete")
  void synchronizedCollectionsAreFollowedToo() {
    twoNodes(handle -> new Vector<>(List.of(handle)));
    twoNodes(handle -> new Hashtable<>(Map.of("key", handle)));
    twoNodes(handle -> Collections.synchronizedList(new ArrayList<>(List.of(handle))));
    twoNodes(handle -> Collections.synchronizedMap(new HashMap<>(Map.of("key", handle))));

    LeakReport report = tracker.report();
    assertThat(report.cycles().stream().mapToInt(LeakReport.Cycle::count).sum()).isEqualTo(4);
    assertThat(report.blindSpots()).isEmpty();
  }

  @Test
  void aCollectionOfTheUsersOwnIsReadByItsFields() {
    class Single extends AbstractList<Object> {
      final Object only;

      Single(Object only) {
        this.only = only;
      }

      @Override
      public Object get(int index) {
        throw new AssertionError(only);
      }

      @Override
      public int size() {
        return 1;
      }
    }
    twoNodes(Single::new);

    assertThat(paths()).singleElement().asString().contains("Node.next → Single.only");
  }

  @Test
  void theWalkAsAWholeHasALimit() {
    for (int i = 0; i < 10; i++) {
      Strong.of(new Node()).get().other = Collections.nCopies(Integer.MAX_VALUE, "endless");
    }
    twoNodes(handle -> handle);

    assertThat(paths()).isEmpty();
    assertThat(tracker.report().blindSpots()).singleElement().asString().contains("past the limit");
  }

  @Test
  @Tag("large")
  void aLongRingIsWalkedOnASmallStackAndShownInBrief() {
    onSmallStack(() -> {
      Strong<Node> first = Strong.of(new Node());
      Node last = first.get();
      for (int i = 1; i < 100_000; i++) {
        Strong<Node> next = Strong.of(new Node());
        last.next = next;
        last = next.get();
      }
      last.next = first;

      LeakReport report = tracker.report();

      assertThat(report.cycles())
          .singleElement()
          .extracting(Cycle::path)
          .asString()
          .endsWith("Node.next → … (100,000 links)");
      assertThat(report.leaks()).extracting(Leak::count).containsExactly(99_999, 1);
      assertThat(report.toDot()).contains("99,700 more links not drawn").hasSizeLessThan(50_000);
    });
  }

  /**
   * Sets the search for tangles against the definition: a link is in a cycle if it can be got back
   * to.
   */
  @Property(tries = 200, seed = "20261225")
  void aHandleIsItsOwnLeakOnlyIfItIsInACycleOrHasNoHolder(@ForAll long seed) {
    var random = new Random(seed);
    int size = 8;
    boolean[][] leadsTo = new boolean[size][size];
    List<int[]> links = new ArrayList<>();
    tracker.close();
    try (LeakTracker own = LeakTracker.start()) {
      List<Strong<List<Object>>> nodes =
          Stream.generate(() -> Strong.<List<Object>>of(new ArrayList<>(), unused -> {}))
              .limit(size)
              .toList();
      for (int i = random.nextInt(14); i > 0; i--) {
        int[] link = {random.nextInt(size), random.nextInt(size)};
        nodes.get(link[0]).get().add(nodes.get(link[1]).retain());
        leadsTo[link[0]][link[1]] = true;
        links.add(link);
      }
      for (int via = 0; via < size; via++) {
        for (int pair = 0; pair < size * size; pair++) {
          leadsTo[pair / size][pair % size] |=
              leadsTo[pair / size][via] && leadsTo[via][pair % size];
        }
      }
      int inCycles = (int) links.stream().filter(link -> leadsTo[link[1]][link[0]]).count();

      List<Leak> leaks = own.report().leaks();

      assertThat(leaks.stream().mapToInt(Leak::count).sum()).isEqualTo(size + inCycles);
      assertThat(leaks.stream().flatMap(leak -> leak.held().stream()).mapToInt(Leak::count).sum())
          .isEqualTo(links.size() - inCycles);
    }
  }

  @Test
  void theGraphMarksCyclesAndWeakLinks() {
    twoNodes(handle -> List.of(handle, handle.weak()));
    Strong.of(new Node());

    assertThat(tracker.report().toDot())
        .startsWith("digraph ownership {")
        .contains(
            "n1 -> n0 [label=\"Node.next\", color=red];",
            "n0 -> n1 [label=\"Node.next[]\", color=red];",
            "n0 -> n1 [label=\"Node.next[]\", style=dashed];",
            "n2 -> n3 [label=\"Strong\"];")
        .containsPattern("theGraphMarksCyclesAndWeakLinks.*shape=note");
  }

  @Test
  void aLabelCannotEndItsStringOrBeReadAsMarkup() {
    assertThat(Dot.quote("a\"]; b \\N &lt;")).isEqualTo("\"a\\\"]; b \\\\N &amp;lt;\"");
  }

  @Test
  void aCycleIsShownInTheDirectionOfItsLinks() {
    try (Strong<Node> a = Strong.of(new Node());
        Strong<Node> b = Strong.of(new Node());
        Strong<Node> c = Strong.of(new Node())) {
      c.get().next = new Box(a.retain());
      b.get().other = c.retain();
      a.get().next = b.retain();
    }

    Cycle cycle = tracker.report().cycles().get(0);
    assertThat(cycle.path()).isEqualTo("Node.next → Node.other → Node.next → Box.content");
    assertThat(cycle.advice()).contains("probably Node.next,");
  }

  @Test
  void aSubclassOfAJdkCollectionIsReadByItsElementsAndItsOwnFields() {
    class Tagged extends Bag {
      @Serial private static final long serialVersionUID = 1;

      transient Object tag;

      @Override
      public String toString() {
        throw new AssertionError(tag);
      }
    }
    twoNodes(handle -> {
      var tagged = new Tagged();
      tagged.tag = handle;
      tagged.add(handle.retain());
      return tagged;
    });

    assertThat(paths().toString()).contains("Tagged.tag", "Node.next[]");
  }
}
