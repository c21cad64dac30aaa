package io.arc4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link Strong#build} never returns a value that nothing would close. */
class BuiltValueTest {
  interface Placement {
    void put(Scope scope, Probe value) throws Exception;
  }

  private final Probe probe = new Probe();

  private static Writer writerOn(Path file, Scope scope) throws IOException {
    return new BufferedWriter(
        new OutputStreamWriter(scope.own(Files.newOutputStream(file)), UTF_8));
  }

  @Test
  void aWriterThatWouldLoseItsBufferIsRefused(@TempDir Path directory) throws IOException {
    Path file = directory.resolve("log");

    assertThatIllegalStateException()
        .isThrownBy(() -> Strong.build(scope -> writerOn(file, scope)))
        .withMessageContainingAll("java.io.BufferedWriter", "scope.own(value)", "project()");

    try (Strong<Writer> log = Strong.build(scope -> scope.own(writerOn(file, scope)))) {
      log.get().write("text");
    }
    assertThat(file).hasContent("text");
  }

  static Stream<Named<Placement>> placements() {
    return Stream.of(
        Named.of("itself", Scope::own),
        Named.of("a handle", (scope, value) -> scope.own(Strong.of(value))),
        Named.of("a confined handle", (scope, value) -> scope.own(Confined.of(value))),
        Named.of("a variable", (scope, value) -> scope.own(new AtomicStrong<>(Strong.of(value)))),
        Named.of("a nested scope", (scope, value) -> scope.own(Scope.open()).own(value)),
        Named.of("a handle's handle", (scope, value) -> scope.own(Strong.of(Strong.of(value)))),
        Named.of(
            "a scope's handle",
            (scope, value) -> scope.own(Strong.of(Scope.open())).get().own(value)),
        Named.of("a fork's addition", (scope, value) -> scope.fork(() -> scope.own(value)).get()),
        Named.of(
            "a child",
            (scope, value) -> {
              try (Strong<Probe> parent = Strong.of(value)) {
                scope.own(parent.project(unused -> "part"));
              }
            }),
        Named.of(
            "a drop-in",
            (scope, value) -> {
              try (Strong<Probe> first = Strong.of(value)) {
                scope.own(first.as(AutoCloseable.class));
              }
            }));
  }

  @ParameterizedTest
  @MethodSource("placements")
  void theScopeMayHoldTheValueThrough(Placement placement) throws Exception {
    try (Strong<Probe> built =
        Strong.build(scope -> {
          placement.put(scope, probe);
          scope.own(new Probe());
          return probe;
        })) {
      built.get().assertOpen();
    }
    probe.assertClosedOnce();
  }

  @Test
  void aValueThatTheScopeOnlyWatchesIsRefusedAndLeftOpen() {
    var part = new Probe();
    try (Strong<Probe> shared = Strong.of(probe)) {
      assertThatIllegalStateException()
          .isThrownBy(() ->
              Strong.build(scope -> {
                scope.own(part);
                scope.own(shared.weak());
                scope.own(shared.unowned());
                scope.own(shared.retain()).close();
                return probe;
              }))
          .withMessageContaining("does not hold");

      part.assertClosedOnce();
      probe.assertOpen();
    }
  }

  @Test
  void aBodyThatThrowsCancelsItsForks() {
    var failure = new IOException();

    assertThatThrownBy(() ->
            Strong.build(scope -> {
              scope.own(probe);
              var unused =
                  scope.fork(() -> {
                    new CountDownLatch(1).await();
                    return null;
                  });
              throw failure;
            }))
        .isSameAs(failure)
        .hasNoSuppressedExceptions();

    probe.assertClosedOnce();
  }
}
