package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Makes resources that write down their closes, so that a test can check the order. */
final class Journal {
  private final List<String> events = new CopyOnWriteArrayList<>();

  void add(String event) {
    events.add(event);
  }

  AutoCloseable resource(String name) {
    return () -> add(name);
  }

  AutoCloseable failing(String name, Exception failure) {
    return () -> {
      add(name);
      throw failure;
    };
  }

  void assertIs(String... expected) {
    assertThat(events).containsExactly(expected);
  }
}
