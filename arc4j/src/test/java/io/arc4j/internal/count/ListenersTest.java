package io.arc4j.internal.count;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListenersTest {
  private final Listeners listeners = new Listeners();
  private final List<String> calls = new ArrayList<>();

  private Listeners.Entry add(Event event, String name) {
    return listeners.add(event, failure -> calls.add(name));
  }

  @Test
  void eachIsCalledOnceForItsOwnEventOldestFirst() {
    add(Event.FREED, "freed 1");
    add(Event.DEINITED, "deinited 1");
    add(Event.FREED, "freed 2");
    add(Event.DEINITED, "deinited 2");

    listeners.fire(Event.DEINITED, null);
    listeners.fire(Event.DEINITED, null);
    listeners.fire(Event.FREED, null);

    assertThat(calls).containsExactly("deinited 1", "deinited 2", "freed 1", "freed 2");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void oneThatIsRemovedIsNotCalled(int removed) {
    var names = new ArrayList<>(List.of("oldest", "middle", "newest"));
    Listeners.Entry entry =
        names.stream().map(name -> add(Event.FREED, name)).toList().get(removed);

    listeners.remove(entry);
    listeners.remove(entry);
    listeners.fire(Event.FREED, null);

    names.remove(removed);
    assertThat(calls).isEqualTo(names);
  }

  @Test
  void oneThatThrowsOrRemovesAnotherSkipsNoOther() {
    var later = new ArrayList<Listeners.Entry>();
    listeners.add(
        Event.FREED,
        failure -> {
          listeners.remove(later.get(0));
          throw new IllegalStateException("expected by ListenersTest");
        });
    later.add(add(Event.FREED, "second"));
    add(Event.FREED, "third");

    listeners.fire(Event.FREED, null);

    assertThat(calls).containsExactly("second", "third");
  }
}
