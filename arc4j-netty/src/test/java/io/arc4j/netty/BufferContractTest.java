package io.arc4j.netty;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.util.IllegalReferenceCountException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs seeded random scripts on our buffer and on Netty's, and requires the same answer to each
 * call.
 */
class BufferContractTest {
  private static final int MAX_CAPACITY = 300;
  private static final int SCRIPTS = 60;
  private static final int STEPS = 150;

  // The leak detector would record a stack at each call.
  private static final ByteBufAllocator UNWATCHED =
      new UnpooledByteBufAllocator(/* preferDirect= */ true, /* disableLeakDetector= */ true);

  /** It draws its arguments from a generator, which is in the same state for both buffers. */
  private interface Call {
    Object apply(ByteBuf buffer, Random random) throws Exception;
  }

  enum Kind {
    ALLOCATED,
    WRAPPED,
    READ_ONLY
  }

  private final OffHeap heap = OffHeap.pooled(1 << 20);
  private final Map<String, Call> calls = new TreeMap<>();
  private FileChannel file;

  @BeforeEach
  void openFile(@TempDir Path directory) throws IOException {
    file = FileChannel.open(directory.resolve("file"), CREATE, READ, WRITE);
    addSingleValues();
    addCopiesOut();
    addCopiesIn();
    addTheRest();
  }

  @AfterEach
  void nothingIsLeft() throws IOException {
    file.close();
    assertThat(heap.usedBytes()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void everyCallAnswersAsNettysBufferDoes(Kind kind) {
    List<String> names = List.copyOf(calls.keySet());
    Set<String> succeeded = new HashSet<>();
    for (int seed = 0; seed < SCRIPTS; seed++) {
      var random = new Random(seed);
      byte[] contents = bytes(random, 100 + random.nextInt(100));
      ByteBuf ours = ours(kind, contents);
      // On the heap, because without Unsafe a direct one cannot copy to a composite.
      ByteBuf nettys =
          UNWATCHED.heapBuffer(contents.length, ours.maxCapacity()).writeBytes(contents);
      nettys = kind == Kind.READ_ONLY ? nettys.asReadOnly() : nettys;
      for (int step = 0; step < STEPS; step++) {
        String name = names.get(random.nextInt(names.size()));
        long arguments = random.nextLong();
        Object expected = outcome(name, nettys, arguments);
        assertThat(List.of(outcome(name, ours, arguments), describe(ours)))
            .as("seed %s, step %s: %s", seed, step, name)
            .isEqualTo(List.of(expected, describe(nettys)));
        if (!(expected instanceof Class)) {
          succeeded.add(name);
        }
      }
      assertThat(ours.release()).isEqualTo(nettys.release());
    }
    assertThat(succeeded)
        .hasSizeGreaterThan(kind == Kind.READ_ONLY ? names.size() / 3 : names.size() - 1);
  }

  @ParameterizedTest
  @EnumSource
  void noCallReachesTheMemoryAfterTheLastRelease(Kind kind) {
    ByteBuf buffer = ours(kind, new byte[200]);
    buffer.release();

    calls.forEach((name, _) ->
        assertThat(outcome(name, buffer, 1))
            .as(name)
            .isIn(
                IllegalReferenceCountException.class,
                ReadOnlyBufferException.class,
                IndexOutOfBoundsException.class));
  }

  private ByteBuf ours(Kind kind, byte[] contents) {
    if (kind == Kind.ALLOCATED) {
      return ByteBufs.allocator(heap)
          .directBuffer(contents.length, MAX_CAPACITY)
          .writeBytes(contents);
    }
    MemorySegment memory = Arena.ofAuto().allocateFrom(JAVA_BYTE, contents);
    try (Strong<Block> block =
        heap.adopt(kind == Kind.READ_ONLY ? memory.asReadOnly() : memory, _ -> {})) {
      return ByteBufs.wrap(block);
    }
  }

  /**
   * Makes a call on a buffer, or on a slice or a duplicate. Returns its result, or how it failed.
   */
  private Object outcome(String name, ByteBuf buffer, long arguments) {
    var random = new Random(arguments);
    try {
      ByteBuf target =
          switch (random.nextInt(8)) {
            case 0 -> buffer.slice(3, 90);
            case 1 -> buffer.duplicate();
            default -> buffer;
          };
      Object result = calls.get(name).apply(target, random);
      return result instanceof ByteBuf it
          ? describe(it)
          : result instanceof byte[] it ? Arrays.toString(it) : result;
    } catch (IndexOutOfBoundsException | IllegalArgumentException outside) {
      // For some calls Netty leaves the check of an index to a ByteBuffer, which throws the second.
      return IndexOutOfBoundsException.class;
    } catch (Exception failure) {
      return failure.getClass();
    }
  }

  private static String describe(ByteBuf buffer) {
    return List.of(
            buffer.readerIndex(), buffer.writerIndex(), buffer.capacity(), buffer.isReadOnly())
        + ByteBufUtil.hexDump(ByteBufUtil.getBytes(buffer, 0, buffer.capacity()));
  }

  private void addSingleValues() {
    for (Method method : ByteBuf.class.getMethods()) {
      if (method
          .getName()
          .matches(
              "(get|set|read|write)(Unsigned)?(Byte|Short|Medium|Int|Long|Char|Float|Double)(LE)?")) {
        calls.put(method.getName(), (buffer, random) -> invoke(method, buffer, random));
      }
    }
  }

  private Object invoke(Method method, ByteBuf buffer, Random random) throws Exception {
    Object[] arguments = new Object[method.getParameterCount()];
    Arrays.setAll(
        arguments,
        i -> i == 0 && method.getName().matches("[gs]et.*") ? index(random) : random.nextInt());
    return method.getName().startsWith("write")
        ? grow(buffer, 8, () -> call(method, buffer, arguments))
        : call(method, buffer, arguments);
  }

  private static Object call(Method method, ByteBuf buffer, Object[] arguments) throws Exception {
    try {
      return method.invoke(buffer, arguments);
    } catch (InvocationTargetException failure) {
      throw (Exception) failure.getCause();
    }
  }

  /** Neither allocator zeroes the bytes that a buffer grows by, so the test does. */
  private static Object grow(ByteBuf buffer, int bytes, Callable<Object> then) throws Exception {
    int before = buffer.capacity();
    buffer.ensureWritable(bytes);
    buffer.setZero(before, buffer.capacity() - before);
    return then.call();
  }

  private void addCopiesOut() {
    calls.put(
        "get to an array",
        (buffer, random) -> {
          byte[] target = new byte[50];
          buffer.getBytes(index(random), target, length(random), length(random));
          return target;
        });
    for (boolean isDirect : List.of(false, true)) {
      calls.put(
          "get to a ByteBuffer, direct " + isDirect,
          (buffer, random) -> {
            ByteBuffer target =
                (isDirect ? ByteBuffer.allocateDirect(40) : ByteBuffer.allocate(40))
                    .position(random.nextInt(40));
            buffer.getBytes(index(random), target);
            return target.flip();
          });
    }
    others()
        .forEach((name, other) ->
            calls.put(
                "get to " + name,
                (buffer, random) -> {
                  try (Strong<ByteBuf> target = ByteBufs.own(other.get())) {
                    buffer.getBytes(index(random), target.get(), length(random), length(random));
                    return describe(target.get());
                  }
                }));
    calls.put(
        "get to a stream",
        (buffer, random) -> {
          var target = new ByteArrayOutputStream();
          buffer.getBytes(index(random), target, 1 + random.nextInt(40));
          return target.toByteArray();
        });
    calls.put(
        "get to a channel",
        (buffer, random) ->
            written(buffer.getBytes(index(random), file.truncate(0), 1 + random.nextInt(40))));
    calls.put(
        "get to a position",
        (buffer, random) ->
            written(buffer.getBytes(index(random), file.truncate(0), 0, 1 + random.nextInt(40))));
    calls.put(
        "copy",
        (buffer, random) -> {
          try (Strong<ByteBuf> copy = ByteBufs.own(buffer.copy(index(random), length(random)))) {
            return ByteBufUtil.getBytes(copy.get());
          }
        });
  }

  private void addCopiesIn() {
    calls.put(
        "set from an array",
        (buffer, random) ->
            buffer.setBytes(index(random), bytes(random, 50), length(random), length(random)));
    calls.put(
        "set from a ByteBuffer",
        (buffer, random) -> {
          ByteBuffer source = ByteBuffer.wrap(bytes(random, 40)).position(random.nextInt(40));
          buffer.setBytes(index(random), source);
          return source.position();
        });
    others()
        .forEach((name, other) ->
            calls.put(
                "set from " + name,
                (buffer, random) -> {
                  try (Strong<ByteBuf> source = ByteBufs.own(other.get())) {
                    return buffer.setBytes(
                        index(random), source.get(), length(random), length(random));
                  }
                }));
    calls.put(
        "set from itself",
        (buffer, random) -> buffer.setBytes(index(random), buffer, index(random), length(random)));
    calls.put(
        "set from a stream",
        (buffer, random) ->
            buffer.setBytes(
                random.nextInt(50),
                new ByteArrayInputStream(bytes(random, random.nextInt(30))),
                1 + random.nextInt(30)));
    calls.put(
        "set from a channel",
        (buffer, random) -> buffer.setBytes(index(random), filled(random), 1 + random.nextInt(30)));
    calls.put(
        "set from a position",
        (buffer, random) ->
            buffer.setBytes(index(random), filled(random), 5, 1 + random.nextInt(30)));
    calls.put(
        "write text",
        (buffer, random) ->
            grow(
                buffer,
                40,
                () -> buffer.writeCharSequence("caf\u00e9 " + random.nextInt(), UTF_8)));
  }

  private void addTheRest() {
    calls.put(
        "capacity",
        (buffer, random) -> {
          int before = buffer.capacity();
          buffer.capacity(random.nextInt(95, MAX_CAPACITY + 20));
          return buffer.capacity() > before
              ? buffer.setZero(before, buffer.capacity() - before)
              : buffer;
        });
    calls.put("discardReadBytes", (buffer, _) -> buffer.discardReadBytes());
    calls.put(
        "setIndex", (buffer, random) -> buffer.setIndex(length(random), index(random)).getByte(0));
    calls.put("setZero", (buffer, random) -> buffer.setZero(index(random), 1 + random.nextInt(40)));
    calls.put("indexOf", (buffer, random) -> buffer.indexOf(0, 90, (byte) random.nextInt()));
    calls.put(
        "forEachByte",
        (buffer, random) -> buffer.forEachByte(index(random), 20, value -> value > -100));
    calls.put(
        "toString",
        (buffer, random) -> buffer.toString(index(random), 1 + random.nextInt(40), UTF_8));
    calls.put(
        "nioBuffer", (buffer, random) -> copyOf(buffer.nioBuffer(index(random), length(random))));
    calls.put(
        "nioBuffers",
        (buffer, random) -> copyOf(buffer.nioBuffers(index(random), 1 + random.nextInt(40))[0]));
  }

  /** Buffers to copy to and from, each of which has the same 50 bytes. */
  private Map<String, Supplier<ByteBuf>> others() {
    byte[] contents = bytes(new Random(0), 50);
    return new TreeMap<>(
        Map.of(
            "a heap buffer", () -> Unpooled.copiedBuffer(contents),
            "a pooled buffer",
                () -> PooledByteBufAllocator.DEFAULT.directBuffer(50).writeBytes(contents),
            "a composite",
                () ->
                    Unpooled.wrappedBuffer(
                        Arrays.copyOf(contents, 20), Arrays.copyOfRange(contents, 20, 50)),
            "one of ours", () -> ByteBufs.allocator(heap).directBuffer(50).writeBytes(contents)));
  }

  private FileChannel filled(Random random) throws IOException {
    file.truncate(0).write(ByteBuffer.wrap(bytes(random, random.nextInt(30))));
    return file.position(0);
  }

  private byte[] written(int count) throws IOException {
    ByteBuffer read = ByteBuffer.allocate(count);
    file.read(read, 0);
    return read.array();
  }

  private static byte[] copyOf(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return bytes;
  }

  /** Some indexes and lengths are out of range. */
  private static int index(Random random) {
    return random.nextInt(-3, 200);
  }

  private static int length(Random random) {
    return random.nextInt(-1, 40);
  }

  private static byte[] bytes(Random random, int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }
}
