package io.arc4j;

import static io.arc4j.DropInInterfaceTest.soleDropIn;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.Writer;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link Strong#as} with each of the four stream classes. */
class DropInStreamTest {
  @TempDir Path directory;

  private Path file() {
    return directory.resolve("file");
  }

  @Test
  void codeThatClosesItsStreamLeavesItOpenForTheNextOwner() throws IOException {
    try (Strong<OutputStream> file =
        Strong.of(new BufferedOutputStream(Files.newOutputStream(file())))) {
      for (String member : new String[] {"first ", "second"}) {
        try (var gzip = new GZIPOutputStream(file.as(OutputStream.class))) {
          gzip.write(member.getBytes(UTF_8));
        }
        assertThat(file()).as("flushed by the drop-in's close").isNotEmptyFile();
      }
    }
    try (var gzip = new GZIPInputStream(Files.newInputStream(file()))) {
      assertThat(gzip).hasContent("first second");
    }
  }

  @Test
  void everyInputStreamMethodReachesTheResource() throws IOException {
    Files.writeString(file(), "abcdefghijklmnop");
    InputStream real = new BufferedInputStream(Files.newInputStream(file()));
    try (InputStream in = soleDropIn(real, InputStream.class)) {
      byte[] bytes = "......".getBytes(UTF_8);
      assertThat(in.read(bytes)).isEqualTo(6);
      assertThat(in.read()).isEqualTo('g');
      assertThat(in.read(bytes, 1, 2)).isEqualTo(2);
      assertThat(in.readNBytes(bytes, 4, 1)).isOne();
      assertThat(bytes).asString(UTF_8).isEqualTo("ahidjf");
      assertThat(in.skip(1)).isOne();
      in.skipNBytes(1);
      assertThat(in.readNBytes(1)).asString(UTF_8).isEqualTo("m");
      assertThat(in.available()).isEqualTo(3);
      assertThat(in.markSupported()).isTrue();
      in.mark(10);
      assertThat(in.readAllBytes()).asString(UTF_8).isEqualTo("nop");
      in.reset();
      assertThat(in.transferTo(OutputStream.nullOutputStream())).isEqualTo(3);
    }
    assertThatIOException().isThrownBy(real::read);
  }

  @Test
  void everyReaderMethodReachesTheResource() throws IOException {
    Files.writeString(file(), "abcdefghijklmn");
    Reader real = Files.newBufferedReader(file());
    try (Reader in = soleDropIn(real, Reader.class)) {
      char[] chars = new char[5];
      assertThat(in.read(chars)).isEqualTo(5);
      assertThat(in.read()).isEqualTo('f');
      assertThat(in.read(chars, 1, 2)).isEqualTo(2);
      assertThat(in.read(CharBuffer.wrap(chars, 4, 1))).isOne();
      assertThat(new String(chars)).isEqualTo("aghdi");
      assertThat(in.skip(2)).isEqualTo(2);
      assertThat(in.ready() && in.markSupported()).isTrue();
      in.mark(10);
      assertThat(in.read()).isEqualTo('l');
      in.reset();
      assertThat(in.transferTo(Writer.nullWriter())).isEqualTo(3);
    }
    assertThatIOException().isThrownBy(real::read);
  }

  @Test
  void everyOutputStreamMethodReachesTheResource() throws IOException {
    var real = new BufferedOutputStream(Files.newOutputStream(file()));
    try (OutputStream out = soleDropIn(real, OutputStream.class)) {
      out.write('a');
      out.write("bc".getBytes(UTF_8));
      out.write("-de-".getBytes(UTF_8), 1, 2);
      assertThat(file()).isEmptyFile();
      out.flush();
      assertThat(file()).hasContent("abcde");
    }
  }

  @Test
  void everyWriterMethodReachesTheResourceAndAppendReturnsTheWrapper() throws IOException {
    try (Strong<Writer> owner = Strong.of(Files.newBufferedWriter(file()))) {
      Writer out = owner.as(Writer.class);
      out.write('a');
      out.write("b".toCharArray());
      out.write("-cd-".toCharArray(), 1, 2);
      out.write("e");
      out.write("-fg-", 1, 2);
      out.flush();
      assertThat(file()).hasContent("abcdefg");

      out.append('h').append("i").append("-jk-", 1, 3).append(null).close();
      assertThat(file()).hasContent("abcdefghijknull");
      assertThat(owner.counts().strong()).isOne();
      owner.get().write("still open");
    }
  }

  @Test
  void aWriterIsFlushedThroughAnInterfaceToo() throws IOException {
    try (Strong<Writer> owner = Strong.of(Files.newBufferedWriter(file()))) {
      owner.get().write("text");
      owner.as(Closeable.class).close();
      assertThat(file()).hasContent("text");
    }
  }

  @Test
  void aResourceThatCannotMarkOrIsNotReadySaysSo() throws IOException {
    try (InputStream in = soleDropIn(InputStream.nullInputStream(), InputStream.class);
        Reader reader = soleDropIn(Reader.nullReader(), Reader.class)) {
      assertThat(in.markSupported()).isFalse();
      assertThat(reader.markSupported()).isFalse();
      assertThat(reader.ready()).isFalse();
    }
  }

  @ParameterizedTest
  @MethodSource("streams")
  void toStringIsTheResourcesOwn(Class<? extends Closeable> type, Closeable resource)
      throws IOException {
    if (resource instanceof Writer writer) {
      writer.write("text");
    } else if (resource instanceof OutputStream out) {
      out.write('t');
    }
    try (Strong<Closeable> owner = Strong.of(resource);
        Closeable dropIn = owner.as(type)) {
      assertThat(dropIn.toString()).isNotEmpty().isEqualTo(resource.toString());
    }
  }

  @Test
  void aFailedFlushStillGivesUpTheCountAndCarriesAFailedClose() throws IOException {
    var flushFailure = new IOException("flush");
    var closeFailure = new IOException("close");
    OutputStream out =
        soleDropIn(
            new ByteArrayOutputStream() {
              @Override
              public void flush() throws IOException {
                throw flushFailure;
              }

              @Override
              public void close() throws IOException {
                throw closeFailure;
              }
            },
            OutputStream.class);

    assertThatThrownBy(out::close).isSameAs(flushFailure);
    assertThat(flushFailure.getSuppressed())
        .singleElement()
        .extracting(Throwable::getCause)
        .isSameAs(closeFailure);
    out.close();
  }

  static Stream<Arguments> streams() {
    return Stream.of(
        Arguments.of(InputStream.class, InputStream.nullInputStream()),
        Arguments.of(OutputStream.class, new ByteArrayOutputStream()),
        Arguments.of(Reader.class, new StringReader("text")),
        Arguments.of(Writer.class, new StringWriter()));
  }

  @ParameterizedTest
  @MethodSource("streams")
  void afterCloseEveryMethodThrows(Class<? extends Closeable> type, Closeable resource)
      throws IOException {
    try (Strong<Closeable> owner = Strong.of(resource)) {
      Closeable closed = owner.as(type);
      closed.close();

      for (Method method : type.getDeclaredMethods()) {
        int modifiers = method.getModifiers();
        if (Modifier.isPublic(modifiers)
            && !Modifier.isStatic(modifiers)
            && !method.getName().equals("close")) {
          Object[] arguments =
              Arrays.stream(method.getParameterTypes())
                  .map(parameter -> Array.get(Array.newInstance(parameter, 1), 0))
                  .toArray();
          assertThat(catchThrowable(() -> method.invoke(closed, arguments)))
              .as("%s", method)
              .cause()
              .isInstanceOf(
                  method.getExceptionTypes().length == 0
                      ? IllegalStateException.class
                      : IOException.class)
              .hasMessageContainingAll(resource.getClass().getName(), "after close()");
        }
      }
    }
  }

  @Test
  void aCheckedFailureOfTheDeinitThatIsNoIoExceptionStaysWrapped() {
    InputStream last;
    try (Strong<InputStream> owner =
        Strong.of(
            InputStream.nullInputStream(),
            unused -> {
              throw new TimeoutException();
            })) {
      last = owner.as(InputStream.class);
    }

    assertThatThrownBy(last::close)
        .isInstanceOf(DeinitException.class)
        .hasCauseInstanceOf(TimeoutException.class);
  }
}
