package io.arc4j.netty;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.junit.LeakCheck;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Two threads each copy to or from their own half of one wrapped block. */
@ExtendWith(LeakCheck.class)
class SlicesUnderThreadsTest {
  private static final int HALF = 64;
  private static final int ROUNDS = 20_000;

  /** Copies between a slice and an array, by way of the thread's own file if it needs one. */
  interface Copy {
    void run(ByteBuf slice, byte[] bytes, FileChannel file) throws IOException;
  }

  interface Round {
    boolean isRight(ByteBuf slice, byte half, int round, FileChannel file) throws IOException;
  }

  private final OffHeap heap = OffHeap.unlimited();

  @TempDir Path directory;

  static Stream<Named<Copy>> reads() {
    return Stream.of(
        Named.of("an array", (slice, bytes, _) -> slice.getBytes(0, bytes)),
        Named.of("a ByteBuffer", (slice, bytes, _) -> slice.getBytes(0, ByteBuffer.wrap(bytes))),
        Named.of(
            "a ByteBuf",
            (slice, bytes, _) -> slice.getBytes(0, Unpooled.wrappedBuffer(bytes), 0, HALF)),
        Named.of("its cursor", (slice, bytes, _) -> slice.internalNioBuffer(0, HALF).get(bytes)),
        Named.of(
            "a copy",
            (slice, bytes, _) -> {
              ByteBuf copy = slice.copy();
              copy.readBytes(bytes).release();
            }),
        Named.of(
            "a stream",
            (slice, bytes, _) -> {
              var out = new ByteArrayOutputStream();
              slice.getBytes(0, out, HALF);
              System.arraycopy(out.toByteArray(), 0, bytes, 0, HALF);
            }),
        Named.of(
            "a channel",
            (slice, bytes, file) -> {
              slice.getBytes(0, file.position(0), HALF);
              file.read(ByteBuffer.wrap(bytes), 0);
            }),
        Named.of(
            "a position in a file",
            (slice, bytes, file) -> {
              slice.getBytes(0, file, 0, HALF);
              file.read(ByteBuffer.wrap(bytes), 0);
            }));
  }

  static Stream<Named<Copy>> writes() {
    return Stream.of(
        Named.of("an array", (slice, bytes, _) -> slice.setBytes(0, bytes)),
        Named.of("a ByteBuffer", (slice, bytes, _) -> slice.setBytes(0, ByteBuffer.wrap(bytes))),
        Named.of(
            "a ByteBuf", (slice, bytes, _) -> slice.setBytes(0, Unpooled.wrappedBuffer(bytes))),
        Named.of(
            "a stream",
            (slice, bytes, _) -> slice.setBytes(0, new ByteArrayInputStream(bytes), HALF)),
        Named.of(
            "a channel",
            (slice, bytes, file) -> {
              file.write(ByteBuffer.wrap(bytes), 0);
              slice.setBytes(0, file.position(0), HALF);
            }),
        Named.of(
            "a position in a file",
            (slice, bytes, file) -> {
              file.write(ByteBuffer.wrap(bytes), 0);
              slice.setBytes(0, file, 0, HALF);
            }));
  }

  @ParameterizedTest
  @MethodSource("reads")
  void eachReaderGetsItsOwnBytesThrough(Copy read) throws Exception {
    byte[] content = Arrays.copyOf(filled(1), 2 * HALF);
    Path source = Files.write(directory.resolve("source"), content);
    Round round =
        (slice, half, _, file) -> {
          byte[] bytes = filled(-1);
          read.run(slice, bytes, file);
          return Arrays.equals(bytes, filled(1 - half));
        };
    try (Strong<Block> readOnly = heap.map(source, READ_ONLY);
        Strong<Block> writable = ByteBufs.adopt(heap, Unpooled.wrappedBuffer(content))) {
      race(readOnly, round);
      race(writable, round);
    }
  }

  @ParameterizedTest
  @MethodSource("writes")
  void eachWriterChangesItsOwnBytesThrough(Copy write) throws Exception {
    try (Strong<Block> block = heap.allocate(2 * HALF)) {
      race(
          block,
          (slice, half, round, file) -> {
            byte[] bytes = filled(2 * round + half);
            write.run(slice, bytes, file);
            return Arrays.equals(ByteBufUtil.getBytes(slice), bytes);
          });
    }
  }

  private void race(Strong<Block> block, Round round) throws Exception {
    var together = new CyclicBarrier(2);
    try (Scope scope = Scope.open()) {
      ByteBuf whole = scope.own(ByteBufs.own(ByteBufs.wrap(block))).get();
      Future<Integer> other = scope.fork(() -> countWrong(whole, (byte) 1, round, together));

      assertThat(countWrong(whole, (byte) 0, round, together) + other.get()).isZero();
      assertThat(whole.isContiguous()).isTrue();
    }
  }

  private int countWrong(ByteBuf whole, byte half, Round round, CyclicBarrier together)
      throws Exception {
    ByteBuf slice = whole.slice(half * HALF, HALF);
    int wrong = 0;
    try (var file = FileChannel.open(directory.resolve("half" + half), CREATE, READ, WRITE)) {
      together.await();
      for (int i = 0; i < ROUNDS; i++) {
        wrong += round.isRight(slice, half, i, file) ? 0 : 1;
      }
    }
    return wrong;
  }

  private static byte[] filled(int value) {
    byte[] bytes = new byte[HALF];
    Arrays.fill(bytes, (byte) value);
    return bytes;
  }
}
