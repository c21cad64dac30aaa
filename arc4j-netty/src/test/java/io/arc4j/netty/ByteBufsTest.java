package io.arc4j.netty;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Strong;
import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakTracker;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import io.arc4j.offheap.View;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.DefaultByteBufHolder;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.util.IllegalReferenceCountException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ReadOnlyBufferException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith({LeakCheck.class, NettyLeaks.class})
class ByteBufsTest {
  private static final ByteBufAllocator NETTY = ByteBufAllocator.DEFAULT;

  private final OffHeap heap = OffHeap.pooled(1 << 20);

  @TempDir Path directory;

  /** Each has "text" to read, after two bytes that have been read. */
  @SuppressWarnings("ImmutableEnumChecker")
  enum Shape {
    DIRECT(true, () -> write(NETTY.directBuffer(), "..text")),
    POOLED(true, () -> write(PooledByteBufAllocator.DEFAULT.directBuffer(), "..text")),
    UNPOOLED(true, () -> write(Unpooled.directBuffer(), "..text")),
    SLICE(true, () -> write(NETTY.directBuffer(), "...text.").slice(1, 6)),
    WITHIN_ONE_PART(true, () -> parts("..", "text")),
    ACROSS_PARTS(false, () -> parts("..te", "xt")),
    HEAP(false, () -> write(NETTY.heapBuffer(), "..text")),
    READ_ONLY_HEAP(false, () -> write(NETTY.heapBuffer(), "..text").asReadOnly());

    final boolean isShared;
    private final Supplier<ByteBuf> make;

    Shape(boolean isShared, Supplier<ByteBuf> make) {
      this.isShared = isShared;
      this.make = make;
    }

    ByteBuf make() {
      return make.get().skipBytes(2);
    }

    private static ByteBuf parts(String first, String second) {
      return NETTY
          .compositeDirectBuffer()
          .addComponents(
              true, write(NETTY.directBuffer(), first), write(NETTY.directBuffer(), second));
    }
  }

  @AfterEach
  void nothingIsLeft() {
    assertThat(heap.usedBytes() + heap.mappedBytes()).isZero();
  }

  @Test
  void aWrappedBlockSharesItsBytesAndCannotGrow() {
    try (Strong<Block> block = heap.allocate(4)) {
      ByteBuf buffer = ByteBufs.wrap(block);
      buffer.setBytes(0, "text".getBytes(UTF_8));

      assertThat(text(block)).isEqualTo("text");
      assertThat(buffer.isDirect()).isTrue();
      assertThatThrownBy(() -> buffer.writeByte(0)).isInstanceOf(IndexOutOfBoundsException.class);
      assertThat(buffer.release()).isTrue();
      assertThat(block.counts().strong()).isOne();
    }
  }

  @ParameterizedTest
  @CsvSource({"false,text", "true,text", "false,''", "true,''"})
  void theLastReleaseOfAnySliceOnAnyThreadFreesTheBlock(boolean readOnly, String text)
      throws IOException {
    try (Strong<Block> block = blockOf(text, readOnly)) {
      CompletableFuture<Void> freed = block.whenFreed();
      ByteBuf buffer = ByteBufs.wrap(block);
      block.close();
      ByteBuf slice = buffer.retainedSlice();

      assertThat(buffer.isReadOnly()).isEqualTo(readOnly);
      assertThat(buffer.readerIndex()).isZero();
      assertThat(buffer.release()).isFalse();
      assertThat(slice.toString(UTF_8)).isEqualTo(text);
      assertThat(freed).isNotDone();
      assertThat(CompletableFuture.supplyAsync(slice::release).join()).isTrue();
      assertThat(freed).isCompleted();
      assertThatThrownBy(buffer::release).isInstanceOf(IllegalReferenceCountException.class);
      assertThatThrownBy(() -> buffer.getByte(0))
          .isInstanceOf(IllegalReferenceCountException.class);
    }
  }

  @Test
  void noWayIntoAReadOnlyBufferCanWrite() throws IOException {
    try (Strong<Block> block = blockOf("text", /* readOnly= */ true);
        Strong<ByteBuf> buffer = ByteBufs.own(ByteBufs.wrap(block))) {
      for (ByteBuf way = buffer.get(); way != null; way = way.unwrap()) {
        ByteBuf target = way;
        assertThatThrownBy(() -> target.setByte(0, 1)).isInstanceOf(ReadOnlyBufferException.class);
        assertThat(target.nioBuffer().isReadOnly()).isTrue();
        assertThat(target.isDirect()).as("so that a channel does not copy it").isTrue();
      }
    }
  }

  @Test
  void aBufferThatIsNeverReleasedIsReportedWhereItWasWrapped() {
    try (Strong<Block> block = heap.allocate(4);
        LeakTracker tracker = LeakTracker.start()) {
      ByteBuf buffer = ByteBufs.wrap(block);

      assertThat(tracker.report().toString()).contains("aBufferThatIsNeverReleased");
      buffer.release();
      assertThat(tracker.report().isEmpty()).isTrue();
    }
  }

  @Test
  void wrapRefusesAClosedHandleAndABlockThatIsTooLarge() throws IOException {
    Path sparse = directory.resolve("sparse");
    try (var file = new RandomAccessFile(sparse.toFile(), "rw")) {
      file.setLength(Integer.MAX_VALUE - 7);
    }
    try (Strong<Block> block = heap.map(sparse, READ_ONLY);
        Strong<Block> largest = Block.slice(block, 1, Integer.MAX_VALUE - 8)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> ByteBufs.wrap(block))
          .withMessageContaining("Block.slice");
      assertThat(ByteBufs.wrap(largest).release()).isTrue();
      block.close();
      assertThatIllegalStateException().isThrownBy(() -> ByteBufs.wrap(block));
    }
  }

  @ParameterizedTest
  @EnumSource
  void adoptTakesTheReadableBytesAndCopiesOnlyIfItMust(Shape shape) {
    ByteBuf buffer = shape.make().retain();
    try (Strong<Block> block = ByteBufs.adopt(heap, buffer);
        View view = View.confined(block)) {
      assertThat(text(block)).isEqualTo("text");
      assertThat(heap.usedBytes()).isEqualTo(4);
      assertThat(buffer.refCnt()).isEqualTo(shape.isShared ? 2 : 1);

      view.segment().set(JAVA_BYTE, 0, (byte) 'n');

      assertThat(buffer.toString(UTF_8)).isEqualTo(shape.isShared ? "next" : "text");
    }
    assertThat(buffer.release()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void anAdoptThatFailsReleasesTheBuffer(Shape shape) {
    ByteBuf buffer = shape.make().retain(2);

    assertThatThrownBy(() -> ByteBufs.adopt(heap.child("small", 3), buffer))
        .isInstanceOf(OffHeapLimitException.class);
    assertThatNullPointerException()
        .isThrownBy(() -> ByteBufs.adopt(null, buffer))
        .withMessage("budget");

    assertThat(buffer.release()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBufferWithNothingToReadGivesAnEmptyBlock(boolean isConstant) {
    ByteBuf buffer = isConstant ? Unpooled.EMPTY_BUFFER : NETTY.directBuffer(8);
    try (Strong<Block> block = ByteBufs.adopt(heap, buffer)) {
      assertThat(block.get().byteSize()).isZero();
      assertThat(buffer.refCnt()).isEqualTo(isConstant ? 1 : 0);
    }
  }

  @Test
  void aReadOnlyBlockIsStillReadOnlyAfterATripThroughNetty() throws IOException {
    try (Strong<Block> block = blockOf("text", /* readOnly= */ true);
        Strong<Block> back = ByteBufs.adopt(heap, ByteBufs.wrap(block));
        View before = View.confined(block);
        View after = View.confined(back)) {
      assertThat(after.segment().isReadOnly()).isTrue();
      assertThat(after.segment().address()).isEqualTo(before.segment().address());
    }
  }

  @Test
  void aMessageIsReleasedOnceHoweverOftenItsHandlesClose() {
    var message = new DefaultByteBufHolder(NETTY.buffer()).retain();
    try (var first = ByteBufs.own(message);
        var second = first.retain()) {
      first.close();
      first.close();
      assertThat(second.get().refCnt()).isEqualTo(2);
    }
    assertThat(message.release()).isTrue();
  }

  @Test
  void anOwnedMessageIsReleasedByATaskThatRunsOrIsRejected() {
    ByteBuf message = NETTY.buffer().writeInt(7).retain();
    try (var workers = Executors.newSingleThreadExecutor()) {
      assertThat(NettySnippets.parse(workers, message).join()).isEqualTo(7);
      workers.shutdown();
      assertThatThrownBy(() -> NettySnippets.parse(workers, message).join())
          .hasCauseInstanceOf(RejectedExecutionException.class);
    }
    assertThat(message.refCnt()).isZero();
  }

  @Test
  void aBufferThatHasBeenReleasedIsRefused() {
    ByteBuf buffer = Unpooled.directBuffer().writeInt(7);
    buffer.release();

    assertThatThrownBy(() -> ByteBufs.adopt(heap, buffer))
        .isInstanceOf(IllegalReferenceCountException.class)
        .hasMessageContaining("was released before");
  }

  private Strong<Block> blockOf(String text, boolean readOnly) throws IOException {
    return readOnly
        ? heap.map(Files.writeString(directory.resolve("file"), text), READ_ONLY)
        : ByteBufs.adopt(heap, Unpooled.copiedBuffer(text, UTF_8));
  }

  private static ByteBuf write(ByteBuf buffer, String text) {
    return buffer.writeBytes(text.getBytes(UTF_8));
  }

  private static String text(Strong<Block> block) {
    try (View view = View.confined(block)) {
      return new String(view.segment().toArray(JAVA_BYTE), UTF_8);
    }
  }
}
