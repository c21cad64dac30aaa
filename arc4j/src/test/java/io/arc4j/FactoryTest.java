package io.arc4j;

import static io.arc4j.RefCounts.State.LIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** How the factories take what they consume. */
class FactoryTest {
  private final Probe probe = new Probe();

  @Test
  void aNewObjectHasOneOwnerAndNoSideTable() {
    try (Strong<Probe> handle = Strong.of(probe)) {
      assertThat(handle.get()).isSameAs(probe);
      assertThat(handle.counts()).isEqualTo(new RefCounts(LIVE, 1, 0, 0, false));
    }
    probe.assertClosedOnce();
  }

  @Test
  void nullIsRefusedByName() {
    assertThatNullPointerException().isThrownBy(() -> Strong.of(null)).withMessage("resource");
    assertThatNullPointerException().isThrownBy(() -> Confined.of(null)).withMessage("resource");
    assertThatNullPointerException().isThrownBy(() -> Strong.immortal(null)).withMessage("value");
    assertThatNullPointerException().isThrownBy(() -> Strong.cyclic(null)).withMessage("make");
    Deinit<Probe> close = Probe::close;
    assertThatNullPointerException().isThrownBy(() -> Strong.of(null, close)).withMessage("value");
    assertThatNullPointerException()
        .isThrownBy(() -> Confined.of(null, close))
        .withMessage("value");
    assertThatNullPointerException()
        .isThrownBy(() -> Strong.of(null, close, close))
        .withMessage("value");
  }

  @Test
  void aResourceThatComesWithoutItsDeinitIsClosed() {
    var other = new Probe();
    assertThatNullPointerException().isThrownBy(() -> Strong.of(probe, null)).withMessage("deinit");
    assertThatNullPointerException()
        .isThrownBy(() -> Confined.of(other, null))
        .withMessage("deinit");
    probe.assertClosedOnce();
    other.assertClosedOnce();
  }

  @Test
  void whenOnePhaseIsMissingTheOtherRuns() {
    List<String> ran = new ArrayList<>();
    var failure = new IllegalStateException();
    Deinit<String> failing =
        value -> {
          ran.add(value);
          throw failure;
        };

    assertThatNullPointerException()
        .isThrownBy(() -> Strong.of("deinit ran", failing, null))
        .withMessage("free")
        .satisfies(refusal -> assertThat(refusal).hasSuppressedException(failure));
    assertThatNullPointerException()
        .isThrownBy(() -> Strong.of("free ran", null, ran::add))
        .withMessage("deinit");
    assertThat(ran).containsExactly("deinit ran", "free ran");
  }

  static Stream<Function<AutoCloseable, AutoCloseable>> consumers() {
    return Stream.of(
        Strong::of,
        Confined::of,
        handle -> Strong.of(handle, AutoCloseable::close),
        handle -> Strong.of(handle, AutoCloseable::close, unused -> {}));
  }

  @ParameterizedTest
  @MethodSource("consumers")
  void aConsumedHandleReadsAsClosedToItsCaller(Function<AutoCloseable, AutoCloseable> consume)
      throws Exception {
    try (Strong<Probe> owner = Strong.of(probe)) {
      List<AutoCloseable> holders;
      try (Strong<Probe> strong = owner.retain();
          Confined<Probe> confined = owner.confine();
          Unowned<Probe> unowned = owner.unowned();
          Weak<Probe> weak = owner.weak()) {
        holders = Stream.of(strong, confined, unowned, weak).map(consume).toList();
        assertThat(List.of(strong.isOpen(), confined.isOpen(), unowned.isOpen(), weak.isOpen()))
            .containsOnly(false);
      }
      assertThat(owner.counts()).isEqualTo(new RefCounts(LIVE, 3, 1, 1, true));

      for (AutoCloseable holder : holders) {
        holder.close();
      }
      assertThat(owner.counts()).isEqualTo(new RefCounts(LIVE, 1, 0, 0, true));
    }
  }

  @Test
  void handlesDescribeThemselvesWithoutAskingTheValue() throws Exception {
    Strong<Probe> strong = Strong.of(probe);
    List<AutoCloseable> handles =
        List.of(strong, strong.weak(), strong.unowned(), strong.confine());
    List<String> kinds = List.of("Strong", "Weak", "Unowned", "Confined");

    assertThat(handles.stream().map(Object::toString))
        .isEqualTo(kinds.stream().map(kind -> kind + "<io.arc4j.Probe>[open]").toList());
    for (AutoCloseable handle : handles) {
      handle.close();
    }
    assertThat(handles.stream().map(Object::toString))
        .isEqualTo(kinds.stream().map(kind -> kind + "<io.arc4j.Probe>[closed]").toList());
  }
}
