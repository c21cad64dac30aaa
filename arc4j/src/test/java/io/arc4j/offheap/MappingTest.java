package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.channels.FileChannel.MapMode.PRIVATE;
import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.nio.channels.FileChannel.MapMode.READ_WRITE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SPARSE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.arc4j.ChildProcess;
import io.arc4j.Handoff;
import io.arc4j.Owner;
import io.arc4j.Strong;
import io.arc4j.Unowned;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class MappingTest {
  private final OffHeap heap = OffHeap.withLimit(0);

  @TempDir Path directory;

  private Path file(String content) throws IOException {
    return Files.writeString(directory.resolve("file"), content);
  }

  @Test
  void aWriteToAReadOnlyMappingThrows() throws Exception {
    String file = file("abc").toString();

    assertThat(ChildProcess.java(WriteToReadOnly.class, file)).contains("refused");
    assertThat(Path.of(file)).hasContent("abc");
  }

  static final class WriteToReadOnly {
    public static void main(String[] args) throws IOException {
      try (Strong<Block> whole = OffHeap.unlimited().map(Path.of(args[0]), READ_ONLY);
          Strong<Block> slice = Block.slice(whole, 1, 1);
          View confined = View.confined(whole);
          View shared = View.shared(slice)) {
        for (View view : List.of(confined, shared)) {
          assertThatThrownBy(() -> view.segment().set(JAVA_BYTE, 0, (byte) 1))
              .hasMessageContaining("read-only");
          assertThatThrownBy(() -> view.segment().asByteBuffer().put((byte) 1))
              .isInstanceOf(ReadOnlyBufferException.class);
        }
        System.out.println("refused");
      }
    }
  }

  @Test
  void aWriteReachesTheFileUnlessTheMappingIsPrivate() throws IOException {
    Path file = file("abc");
    for (FileChannel.MapMode mode : List.of(READ_WRITE, PRIVATE)) {
      try (Strong<Block> whole = heap.map(file, mode);
          Strong<Block> slice = Block.slice(whole, 1, 1);
          View view = View.confined(slice)) {
        view.segment().fill((byte) (mode.equals(PRIVATE) ? 'p' : 'w'));
        view.force();
      }
      assertThat(file).hasContent("awc");
    }
  }

  @Test
  void anEmptyFileMaps() throws IOException {
    try (Strong<Block> block = heap.map(file(""), READ_WRITE);
        View view = View.confined(block)) {
      assertThat(view.segment().byteSize()).isZero();
      view.force();
    }
  }

  @Test
  void aDropInForAFileMapsAndTheMappingOutlivesIt() throws IOException {
    try (Strong<FileChannel> file = Strong.of(FileChannel.open(file("abc")));
        FileChannel dropIn = file.as(FileChannel.class);
        Strong<Block> block = heap.map(dropIn, READ_ONLY, 1, 2)) {
      Owner.closeAll(file, dropIn);

      assertThat(View.<byte[], RuntimeException>use(block, bytes -> bytes.toArray(JAVA_BYTE)))
          .containsExactly('b', 'c');
    }
  }

  @Test
  void everyViewLendsTheRealMappingWhichDiesAtTheUnmapping() throws IOException {
    List<MemorySegment> lent = new ArrayList<>();
    try (Strong<Block> whole = heap.map(file("abc"), READ_WRITE);
        Strong<Block> slice = Block.slice(whole, 1, 1);
        View confined = View.confined(slice);
        View shared = View.shared(slice);
        View unchecked = View.unchecked(slice)) {
      lent.addAll(List.of(confined.segment(), shared.segment(), unchecked.segment()));
      lent.add(View.use(slice, segment -> segment));

      assertThat(lent).allMatch(segment -> segment.isMapped() && segment.get(JAVA_BYTE, 0) == 'b');
    }
    assertThat(lent).noneMatch(segment -> segment.scope().isAlive());
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void forcingAViewsBufferCleansItsPage() throws IOException {
    Path file = file("abc").toRealPath();
    assumeFalse(Files.getFileStore(file).type().equals("tmpfs"), "Its pages have nowhere to go.");
    try (Strong<Block> block = heap.map(file, READ_WRITE);
        View view = View.confined(block)) {
      view.segment().fill((byte) 'x');
      assertThat(dirtyKibibytes(file)).isPositive();

      ((MappedByteBuffer) view.segment().asByteBuffer()).force();

      assertThat(dirtyKibibytes(file)).isZero();
    }
  }

  private static long dirtyKibibytes(Path file) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/smaps")).stream()
        .dropWhile(line -> !line.endsWith(file.toString()))
        .filter(line -> line.matches("(Shared|Private)_Dirty:.*"))
        .limit(2)
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }

  @Test
  void aConfinedViewOfAMappingStillCannotGoToAnotherThread() throws IOException {
    try (Strong<Block> block = heap.map(file("abc"), READ_ONLY)) {
      assertThatThrownBy(() -> Handoff.lend(Runnable::run, View.confined(block), _ -> 0))
          .hasMessageContaining("Only its own thread can close a View");
    }
  }

  @Test
  void aViewOfAnAdoptedMappingDiesWithTheViewSinceItsFreeMayNotKillIt() throws IOException {
    try (var channel = FileChannel.open(file("abc"))) {
      MemorySegment mapping = MemorySegment.ofBuffer(channel.map(READ_ONLY, 0, 3));
      try (Strong<Block> block = OffHeap.unlimited().adopt(mapping, _ -> {})) {
        assertThat(View.use(block, segment -> segment).scope().isAlive()).isFalse();
      }
    }
  }

  @Test
  void aFileOfFiveGibibytesMaps() throws IOException {
    long size = 5L << 30;
    Path file = directory.resolve("sparse");
    try (var channel = FileChannel.open(file, CREATE_NEW, WRITE, SPARSE)) {
      channel.write(ByteBuffer.wrap(new byte[] {7}), size - 1);
    }

    try (Strong<Block> block = heap.map(file, READ_ONLY);
        View view = View.confined(block)) {
      assertThat(view.segment().byteSize()).isEqualTo(size);
      assertThat(view.segment().get(JAVA_BYTE, size - 1)).isEqualTo((byte) 7);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theFileIsUnmappedWithTheLastUnownedHandle() throws IOException {
    String name = file("abc").toRealPath().toString();
    Path maps = Path.of("/proc/self/maps");
    try (Strong<Block> block = heap.map(Path.of(name), READ_ONLY);
        Unowned<Block> _ = block.unowned()) {
      block.close();
      assertThat(maps).content().contains(name);
    }
    assertThat(maps).content().doesNotContain(name);
  }

  @Test
  void whatIsNotAFileIsNamed() {
    assertThatThrownBy(() -> heap.map(directory, READ_ONLY))
        .hasMessage(directory + ": Not a regular file");
    assertThatThrownBy(() -> heap.map(directory.resolve("missing"), READ_WRITE))
        .isInstanceOf(NoSuchFileException.class);
    assertThat(directory).isEmptyDirectory();
  }
}
