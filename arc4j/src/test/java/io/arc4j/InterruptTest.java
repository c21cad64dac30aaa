package io.arc4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.Writer;
import java.nio.channels.Channels;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Clean-up on a thread that has been interrupted. */
class InterruptTest {
  @TempDir Path directory;

  @AfterEach
  void clearInterrupt() {
    Thread.interrupted();
  }

  private Path file() {
    return directory.resolve("log");
  }

  private Writer withUnflushedText() throws IOException {
    return Channels.newWriter(FileChannel.open(file(), CREATE, WRITE), UTF_8).append("every byte");
  }

  @Test
  void withoutTheLibraryTheBytesAreLost() throws IOException {
    Writer writer = withUnflushedText();
    Thread.currentThread().interrupt();

    assertThatThrownBy(writer::close).isInstanceOf(ClosedByInterruptException.class);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(file()).isEmptyFile();
  }

  static Stream<Function<Writer, AutoCloseable>> lastHandles() {
    return Stream.of(
        Strong::of,
        Confined::of,
        writer -> last(Strong.of(writer), owner -> owner.project(unused -> "part")),
        writer -> last(Strong.of(writer), owner -> owner.as(Writer.class)),
        writer -> last(Strong.of(writer, unused -> {}, Writer::close), Strong::unowned));
  }

  private static AutoCloseable last(
      Strong<Writer> first, Function<Strong<Writer>, AutoCloseable> derive) {
    try (first) {
      return derive.apply(first);
    }
  }

  @ParameterizedTest
  @MethodSource("lastHandles")
  void everyByteIsWrittenAndTheFlagIsStillSet(Function<Writer, AutoCloseable> manage)
      throws Exception {
    AutoCloseable handle = manage.apply(withUnflushedText());
    Thread.currentThread().interrupt();

    handle.close();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(file()).hasContent("every byte");
  }

  @Test
  void anInterruptedDropInDoesNotCloseTheChannelForOtherOwners() throws IOException {
    try (Strong<Writer> owner = Strong.of(withUnflushedText())) {
      Writer dropIn = owner.as(Writer.class);
      Thread.currentThread().interrupt();
      dropIn.close();
      assertThat(Thread.interrupted()).isTrue();

      owner.get().write(", and more");
    }
    assertThat(file()).hasContent("every byte, and more");
  }

  @Test
  void anInterruptRaisedInOneDeinitIsKeptButHiddenFromTheNext() {
    List<Boolean> seen = new ArrayList<>();
    Strong<String> child;
    try (var parent =
        Strong.of("parent", unused -> seen.add(Thread.currentThread().isInterrupted()))) {
      child = parent.child(unused -> "child", unused -> Thread.currentThread().interrupt());
    }

    child.close();
    assertThat(seen).containsExactly(false);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void wrappingAnInterruptedExceptionDoesNotSwallowTheInterrupt() {
    Strong<String> handle =
        Strong.of(
            "value",
            unused -> {
              throw new InterruptedException();
            });

    assertThatThrownBy(handle::close).hasCauseInstanceOf(InterruptedException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void aCloseRaisesNoInterruptOfItsOwn() {
    Strong.of(new Probe()).close();
    assertThat(Thread.interrupted()).isFalse();
  }
}
