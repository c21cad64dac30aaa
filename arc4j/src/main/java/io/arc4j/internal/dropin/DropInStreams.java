package io.arc4j.internal.dropin;

import io.arc4j.Action;
import io.arc4j.Use;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.Writer;
import java.nio.CharBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link DropIn} the shape of a stream class. Every method is forwarded, not only the
 * abstract ones, so that the resource's own overrides run, and in one call.
 */
final class DropInStreams {
  private DropInStreams() {}

  private static <S> void run(DropIn<S> owner, Action<S, IOException> body) throws IOException {
    owner.callIo(withoutResult(body));
  }

  /** For the few methods that declare no {@link IOException}. */
  private static <S, R extends @Nullable Object> R callUnchecked(
      DropIn<S> owner, Use<S, R, RuntimeException> body) {
    return owner.<R, RuntimeException>call(
        body,
        closed -> {
          throw closed.closedStateException();
        },
        thrown -> false);
  }

  static final class Input extends InputStream implements DropIn.Shaped {
    private final DropIn<InputStream> owner;

    Input(DropIn<InputStream> owner) {
      this.owner = owner;
    }

    @Override
    public DropIn<?> owner() {
      return owner;
    }

    @Override
    public int read() throws IOException {
      return owner.callIo(InputStream::read);
    }

    @Override
    public int read(byte[] bytes) throws IOException {
      return owner.callIo(in -> in.read(bytes));
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      return owner.callIo(in -> in.read(bytes, offset, length));
    }

    @Override
    public byte[] readAllBytes() throws IOException {
      return owner.callIo(InputStream::readAllBytes);
    }

    @Override
    public byte[] readNBytes(int length) throws IOException {
      return owner.callIo(in -> in.readNBytes(length));
    }

    @Override
    public int readNBytes(byte[] bytes, int offset, int length) throws IOException {
      return owner.callIo(in -> in.readNBytes(bytes, offset, length));
    }

    @Override
    public long skip(long count) throws IOException {
      return owner.callIo(in -> in.skip(count));
    }

    @Override
    public void skipNBytes(long count) throws IOException {
      run(owner, in -> in.skipNBytes(count));
    }

    @Override
    public int available() throws IOException {
      return owner.callIo(InputStream::available);
    }

    @Override
    public long transferTo(OutputStream out) throws IOException {
      return owner.callIo(in -> in.transferTo(out));
    }

    @Override
    public boolean markSupported() {
      return callUnchecked(owner, InputStream::markSupported);
    }

    @Override
    public void mark(int limit) {
      callUnchecked(owner, withoutResult(in -> in.mark(limit)));
    }

    @Override
    public void reset() throws IOException {
      run(owner, InputStream::reset);
    }

    @Override
    public void close() throws IOException {
      owner.closeIo(DropIn::flush);
    }

    @Override
    public String toString() {
      return owner.describe();
    }
  }

  static final class Output extends OutputStream implements DropIn.Shaped {
    private final DropIn<OutputStream> owner;

    Output(DropIn<OutputStream> owner) {
      this.owner = owner;
    }

    @Override
    public DropIn<?> owner() {
      return owner;
    }

    @Override
    public void write(int value) throws IOException {
      run(owner, out -> out.write(value));
    }

    @Override
    public void write(byte[] bytes) throws IOException {
      run(owner, out -> out.write(bytes));
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      run(owner, out -> out.write(bytes, offset, length));
    }

    @Override
    public void flush() throws IOException {
      run(owner, OutputStream::flush);
    }

    @Override
    public void close() throws IOException {
      owner.closeIo(DropIn::flush);
    }

    @Override
    public String toString() {
      return owner.describe();
    }
  }

  static final class CharInput extends Reader implements DropIn.Shaped {
    private final DropIn<Reader> owner;

    CharInput(DropIn<Reader> owner) {
      this.owner = owner;
    }

    @Override
    public DropIn<?> owner() {
      return owner;
    }

    @Override
    public int read() throws IOException {
      return owner.callIo(Reader::read);
    }

    @Override
    public int read(char[] chars) throws IOException {
      return owner.callIo(in -> in.read(chars));
    }

    @Override
    public int read(char[] chars, int offset, int length) throws IOException {
      return owner.callIo(in -> in.read(chars, offset, length));
    }

    @Override
    public int read(CharBuffer target) throws IOException {
      return owner.callIo(in -> in.read(target));
    }

    @Override
    public long skip(long count) throws IOException {
      return owner.callIo(in -> in.skip(count));
    }

    @Override
    public boolean ready() throws IOException {
      return owner.callIo(Reader::ready);
    }

    @Override
    public long transferTo(Writer out) throws IOException {
      return owner.callIo(in -> in.transferTo(out));
    }

    @Override
    public boolean markSupported() {
      return callUnchecked(owner, Reader::markSupported);
    }

    @Override
    public void mark(int limit) throws IOException {
      run(owner, in -> in.mark(limit));
    }

    @Override
    public void reset() throws IOException {
      run(owner, Reader::reset);
    }

    @Override
    public void close() throws IOException {
      owner.closeIo(DropIn::flush);
    }

    @Override
    public String toString() {
      return owner.describe();
    }
  }

  static final class CharOutput extends Writer implements DropIn.Shaped {
    private final DropIn<Writer> owner;

    CharOutput(DropIn<Writer> owner) {
      this.owner = owner;
    }

    @Override
    public DropIn<?> owner() {
      return owner;
    }

    @Override
    public void write(int value) throws IOException {
      run(owner, out -> out.write(value));
    }

    @Override
    public void write(char[] chars) throws IOException {
      run(owner, out -> out.write(chars));
    }

    @Override
    public void write(char[] chars, int offset, int length) throws IOException {
      run(owner, out -> out.write(chars, offset, length));
    }

    @Override
    public void write(String text) throws IOException {
      run(owner, out -> out.write(text));
    }

    @Override
    public void write(String text, int offset, int length) throws IOException {
      run(owner, out -> out.write(text, offset, length));
    }

    @Override
    public Writer append(char value) throws IOException {
      run(owner, out -> out.append(value));
      return this;
    }

    @Override
    public Writer append(@Nullable CharSequence text) throws IOException {
      run(owner, out -> out.append(text));
      return this;
    }

    @Override
    public Writer append(@Nullable CharSequence text, int start, int end) throws IOException {
      run(owner, out -> out.append(text, start, end));
      return this;
    }

    @Override
    public void flush() throws IOException {
      run(owner, Writer::flush);
    }

    @Override
    public void close() throws IOException {
      owner.closeIo(DropIn::flush);
    }

    @Override
    public String toString() {
      return owner.describe();
    }
  }

  private static <S, X extends Throwable> Use<S, @Nullable Void, X> withoutResult(
      Action<S, X> body) {
    return stream -> {
      body.run(stream);
      return null;
    };
  }
}
