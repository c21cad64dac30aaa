package io.arc4j.leaks.record;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Type;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which values the default leak log watches, by a clock of the test's own. */
class SamplerTest {
  /** A C object's type. */
  private record Named(String name) implements Type {
    @Override
    public String getTypeName() {
      return name;
    }
  }

  private record Rare() {}

  private record Busy() {}

  // Static, as the sampler's memory is, so that it never goes back.
  private static long now = System.nanoTime() + HOURS.toNanos(1);

  /** Lets so much time pass that the type is rare, whatever an earlier test did. */
  private static Type rested(Type type) {
    now += HOURS.toNanos(1);
    assertThat(Sampler.admits(type, now)).isTrue();
    now += SECONDS.toNanos(1);
    return type;
  }

  private static boolean chooses(Type type) {
    return Sampler.considers(type) && Sampler.admits(type, now);
  }

  /** Makes values, with a pause before each, and returns how many were chosen. */
  private static int chosenOf(Type type, int values, long pauseNanos) {
    int chosen = 0;
    for (int i = 0; i < values; i++) {
      now += pauseNanos;
      chosen += chooses(type) ? 1 : 0;
    }
    return chosen;
  }

  private static long consideredOf(Type type, int values) {
    return IntStream.range(0, values).filter(i -> Sampler.considers(type)).count();
  }

  @Test
  void everyValueOfARareTypeIsChosenBesideABusyOne() {
    Type rare = rested(Rare.class);
    Type busy = rested(Busy.class);

    for (int i = 0; i < 300; i++) {
      chosenOf(busy, 1_000, MICROSECONDS.toNanos(10));

      assertThat(chooses(rare)).isTrue();
    }
  }

  @Test
  void aBusyTypeGetsItsFirstHundredAndThenAHundredInASecond() {
    Type busy = rested(Busy.class);

    assertThat(chosenOf(busy, 100, /* pauseNanos= */ 0)).isEqualTo(100);
    assertThat(consideredOf(busy, 128_000)).isBetween(500L, 1_500L);
    assertThat(chosenOf(busy, 100_000, /* pauseNanos= */ 0)).isZero();
    assertThat(chosenOf(busy, 1_000_000, MICROSECONDS.toNanos(1))).isBetween(99, 101);
  }

  @Test
  void aTypeThatHasGoneQuietIsRareAgain() {
    Type busy = rested(Busy.class);
    chosenOf(busy, 100, /* pauseNanos= */ 0);

    now += MILLISECONDS.toNanos(300);
    assertThat(Sampler.admits(busy, now)).isTrue();
    assertThat(consideredOf(busy, 1_000)).as("after a short lull").isLessThan(500);

    now += SECONDS.toNanos(1);
    assertThat(Sampler.admits(busy, now)).isTrue();
    assertThat(consideredOf(busy, 1_000)).isEqualTo(1_000);
  }

  @Test
  void objectsOfCAreSampledByTheirName() {
    Type file = rested(new Named("FILE"));
    Type nameless = rested(new Named(""));

    assertThat(chosenOf(rested(new Named("sqlite3")), 10_000, /* pauseNanos= */ 0)).isEqualTo(100);

    assertThat(consideredOf(new Named("sqlite3"), 1_000)).isLessThan(500);
    assertThat(Sampler.admits(new Named("sqlite3"), now)).isFalse();
    assertThat(chosenOf(file, 50, /* pauseNanos= */ 0)).isEqualTo(50);
    assertThat(chosenOf(nameless, 50, /* pauseNanos= */ 0)).as("a hash of 0").isEqualTo(50);
  }

  @Test
  void twoBusyTypesThatWantOneSlotAreChosenNoMoreOften() {
    // Their hashes differ by 4,096, so they share their allowance as well.
    Type first = rested(new Named("A"));
    Type second = rested(new Named(Character.toString('A' + 4096)));
    int chosen = 0;

    for (int i = 0; i < 500_000; i++) {
      chosen += chosenOf(first, 1, MICROSECONDS.toNanos(1));
      chosen += chosenOf(second, 1, MICROSECONDS.toNanos(1));
    }

    assertThat(chosen).isBetween(199, 201);
  }
}
