package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** {@link AtomicStrong}'s compareAndSet, update and read. */
class AtomicUpdateTest {
  private final Journal journal = new Journal();
  private final AtomicStrong<String> variable = new AtomicStrong<>(value("a"));

  @AfterEach
  void close() {
    variable.close();
  }

  private Strong<String> value(String name) {
    return Strong.of(name, journal::add);
  }

  private String current() {
    return variable.read(name -> name);
  }

  @Test
  void compareAndSetGoesByCountsAndBorrowsBothArguments() {
    try (Strong<String> expected = variable.load();
        Strong<String> equalValue = Strong.of("a", it -> {});
        Strong<String> next = value("b")) {
      assertThat(variable.compareAndSet(equalValue, next)).isFalse();
      assertThat(variable.compareAndSet(null, next)).isFalse();
      assertThat(next.counts().strong()).isOne();

      assertThat(variable.compareAndSet(expected, next)).isTrue();

      assertThat(expected.isOpen() && next.isOpen()).isTrue();
      assertThat(next.counts().strong()).isEqualTo(2);
    }
    journal.assertIs("a");
    assertThat(current()).isEqualTo("b");
  }

  @Test
  void nullStandsForAnEmptyVariable() {
    Strong<String> closed = variable.load();
    closed.close();

    assertThat(variable.compareAndSet(closed, null)).isTrue();
    journal.assertIs("a");
    assertThatIllegalStateException().isThrownBy(this::current).withMessageContaining("empty");
    variable.update(none -> none == null ? value("b") : null);
    assertThat(current()).isEqualTo("b");
  }

  @Test
  void aClosedVariableRefusesAllThreeAndKeepsNothing() {
    variable.close();
    try (Strong<String> next = value("b")) {
      assertThatIllegalStateException().isThrownBy(() -> variable.compareAndSet(null, next));
      assertThatIllegalStateException().isThrownBy(() -> variable.update(it -> value("never")));
      assertThatIllegalStateException().isThrownBy(this::current).withMessageContaining("closed");
    }
    journal.assertIs("a", "b");
  }

  @Test
  void aLostRoundIsClosedAndRunAgain() {
    variable.update(current -> {
      if (current.get().equals("a")) {
        variable.store(value("x"));
      }
      return value(current.get() + "+");
    });

    journal.assertIs("a+", "a", "x");
    assertThat(current()).isEqualTo("x+");
  }

  @Test
  void aStepMayKeepTheValueOrThrowOrFindTheVariableClosed() {
    variable.update(Strong::retain);
    variable.update(current -> current);
    assertThatThrownBy(() ->
            variable.update(current -> {
              throw new IOException();
            }))
        .isInstanceOf(IOException.class);
    journal.assertIs();

    assertThatIllegalStateException()
        .isThrownBy(() ->
            variable.update(current -> {
              variable.close();
              return value("b");
            }));
    journal.assertIs("b", "a");
  }

  @Test
  void theLastReaderOfAReplacedValueRunsItsDeinit() {
    String read =
        variable.read(outer ->
            variable.read(inner -> {
              variable.store(value("b"));
              journal.assertIs();
              return outer + inner + current();
            }));

    assertThat(read).isEqualTo("aab");
    journal.assertIs("a");
  }
}
