package io.arc4j.leaks.record;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** How a report names stacks and classes. */
class NamesTest {
  // Equal stacks are trimmed once, so each test's are new ones.
  private static final AtomicInteger LINES = new AtomicInteger();

  private static StackTraceElement[] frames(String... methods) {
    return Stream.of(methods)
        .map(method -> method.split("#", 2))
        .map(name -> new StackTraceElement(name[0], name[1], "File.java", LINES.incrementAndGet()))
        .toArray(StackTraceElement[]::new);
  }

  @Test
  void aStackLosesTheLibrarysFramesAndKeepsTheNameOfTheCall() {
    StackTraceElement[] whole =
        frames(
            "io.arc4j.Strong#<init>",
            "io.arc4j.Strong#retain",
            "io.arc4j.NotOfTheLibrary#read",
            "io.arc4j.Strong#use",
            "com.example.Main#main");

    Stack stack = Stack.of(whole);

    assertThat(stack.via()).isEqualTo("Strong.retain");
    assertThat(stack.frames()).containsExactly(whole[2], whole[4]);
    assertThat(Stack.of(whole.clone())).isSameAs(stack);
  }

  @Test
  void aConstructorAndAnEmptyStackHaveNamesToo() {
    assertThat(Stack.of(frames("io.arc4j.AtomicStrong#<init>", "com.example.Main#main")).via())
        .isEqualTo("new AtomicStrong");
    assertThat(Stack.of(frames()).via()).isEqualTo("arc4j");
  }

  @Test
  void sharedStacksAreNotKeptForEver() {
    StackTraceElement[] first = frames("com.example.Main#main");
    Stack before = Stack.of(first);

    for (int i = 0; i < 10_000; i++) {
      var unused = Stack.of(frames("com.example.Main#main"));
    }

    assertThat(Stack.of(first)).isEqualTo(before).isNotSameAs(before);
  }

  @Test
  void aClassIsNamedWithoutItsPackageOrEnclosingClass() {
    class Local {}
    Runnable lambda = () -> {};

    assertThat(Text.shorten(String[].class)).isEqualTo("String[]");
    assertThat(Text.shorten(Map.Entry.class)).isEqualTo("Entry");
    assertThat(Text.shorten(Local.class)).isEqualTo("Local");
    assertThat(Text.shorten(new Object() {}.getClass())).isEqualTo("NamesTest$1");
    assertThat(Text.shorten(lambda.getClass())).isEqualTo("lambda");
  }
}
