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
import java.lang.foreign.MemorySegment;
import java.nio.ReadOnlyBufferException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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
    DIRECT(() -> write(NETTY.directBuffer(), "..text")),
    POOLED(() -> write(PooledByteBufAllocator.DEFAULT.directBuffer(), "..text")),
    UNPOOLED(() -> write(Unpooled.directBuffer(), "..text")),
    SLICE(() -> write(NETTY.directBuffer(), "...text.").slice(1, 6)),
    WITHIN_ONE_PART(() -> parts("..", "text")),
    ACROSS_PARTS(() -> parts("..te", "xt")),
    HEAP(() -> write(NETTY.heapBuffer(), "..text")),
    READ_ONLY_HEAP(() -> write(NETTY.heapBuffer(), "..text").asReadOnly());

    private final Supplier<ByteBuf> make;

    Shape(Supplier<ByteBuf> make) {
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
  void adoptCopiesTheReadableBytes(Shape shape) {
    ByteBuf buffer = shape.make().retain();
    try (Strong<Block> block = ByteBufs.adopt(heap, buffer);
        View view = View.confined(block)) {
      assertThat(text(block)).isEqualTo("text");
      assertThat(heap.usedBytes()).isEqualTo(4);
      assertThat(buffer.refCnt()).isOne();

      view.segment().set(JAVA_BYTE, 0, (byte) 'n');

      assertThat(buffer.toString(UTF_8)).isEqualTo("text");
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
  void aSmallSliceOfALargeReadHoldsNoMoreThanItIsCharged() {
    ByteBuf read = ByteBufs.allocator(heap).directBuffer(64 << 10).writeZero(64 << 10);
    ByteBuf slice = read.retainedSlice(0, 16);
    read.release();

    try (Strong<Block> _ = ByteBufs.adopt(heap, slice)) {
      assertThat(read.refCnt()).isZero();
      assertThat(heap.usedBytes()).isEqualTo(16);
    }
  }

  @Test
  void anotherHolderCannotChangeAnAdoptedBlock() {
    ByteBuf buffer = write(ByteBufs.allocator(heap).directBuffer(4), "text").retain();
    try (Strong<Block> block = ByteBufs.adopt(heap, buffer)) {
      buffer.setByte(0, 'n').capacity(4096);
      write(buffer.alloc().directBuffer(4), "else").release();

      assertThat(text(block)).isEqualTo("text");
      assertThat(buffer.release()).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".."})
  void theOnlyHolderOfABudgetsBufferGetsItsMemoryEvenIfTheBudgetIsFull(String skipped) {
    OffHeap full = heap.child("full", 4 + skipped.length());
    ByteBuf buffer =
        write(ByteBufs.allocator(full).directBuffer((int) full.limit()), skipped + "text");
    long address = buffer.memoryAddress() + skipped.length();

    try (Strong<Block> block = ByteBufs.adopt(full, buffer.skipBytes(skipped.length()))) {
      assertThat(text(block)).isEqualTo("text");
      assertThat(View.use(block, MemorySegment::address)).isEqualTo(address);
      assertThat(full.usedBytes()).isEqualTo(full.limit());
      assertThat(buffer.refCnt()).isZero();
    }
  }

  @Test
  void aBufferOfAnotherBudgetIsCopied() {
    OffHeap from = heap.child("from", 100);
    OffHeap to = heap.child("to", 100);
    try (Strong<Block> _ =
        ByteBufs.adopt(to, write(ByteBufs.allocator(from).directBuffer(8), "text"))) {
      assertThat(List.of(from.usedBytes(), to.usedBytes())).containsExactly(0L, 4L);
    }
  }

  @Test
  void aSliceWithOneOwnerMayStillShareItsBytesButAnAdoptedCopyDoesNot() throws IOException {
    try (Strong<Block> whole = blockOf("text", /* readOnly= */ false);
        Strong<Block> slice = Block.slice(whole, 0, 2)) {
      assertThat(slice.counts().strong()).isOne();
      try (Strong<Block> mine = ByteBufs.adopt(heap, ByteBufs.wrap(slice))) {
        View.use(mine, bytes -> bytes.fill((byte) '!'));
        assertThat(text(whole)).isEqualTo("text");
      }
    }
  }

  @Test
  void nettyCannotWriteToAReadOnlyMappingThroughItsAddress() throws IOException {
    try (Strong<Block> block = blockOf("text", /* readOnly= */ true);
        Strong<ByteBuf> target = ByteBufs.own(ByteBufs.wrap(block));
        Strong<ByteBuf> source =
            ByteBufs.own(write(PooledByteBufAllocator.DEFAULT.directBuffer(), "else"))) {
      assertThat(target.get().hasMemoryAddress()).isFalse();
      assertThatThrownBy(() -> source.get().getBytes(0, target.get(), 0, 4))
          .isInstanceOf(ReadOnlyBufferException.class);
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
