package io.arc4j.bench;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.netty.ByteBufs;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.RootAllocator;

/**
 * The contenders in native memory. Each allocates a buffer and writes a long to it. Only the JDK,
 * {@link #UNPOOLED} and {@link #POOL_ZEROED} zero their memory.
 */
@SuppressWarnings({"restricted", "MustBeClosedChecker"})
public enum Allocator {
  UNPOOLED {
    @Override
    Object allocate(int bytes) {
      return touch(HEAP.allocate(bytes));
    }
  },
  POOL {
    @Override
    Object allocate(int bytes) {
      return touch(POOLED_HEAP.allocateUninitialized(bytes));
    }
  },
  POOL_ZEROED {
    @Override
    Object allocate(int bytes) {
      return touch(POOLED_HEAP.allocate(bytes));
    }
  },
  NETTY {
    @Override
    Object allocate(int bytes) {
      return netty(ByteBufAllocator.DEFAULT, bytes);
    }

    @Override
    void free(Object buffer) {
      ((ByteBuf) buffer).release();
    }
  },
  BYTE_BUFS {
    @Override
    Object allocate(int bytes) {
      return netty(BUDGET_ALLOCATOR, bytes);
    }

    @Override
    void free(Object buffer) {
      ((ByteBuf) buffer).release();
    }
  },
  NETTY_POOLED {
    @Override
    Object allocate(int bytes) {
      return netty(PooledByteBufAllocator.DEFAULT, bytes);
    }

    @Override
    void free(Object buffer) {
      ((ByteBuf) buffer).release();
    }
  },
  ARROW {
    @Override
    Object allocate(int bytes) {
      ArrowBuf buffer = ARROW_ROOT.buffer(bytes);
      buffer.setLong(0, 1);
      return buffer;
    }
  },
  DIRECT {
    @Override
    Object allocate(int bytes) {
      return ByteBuffer.allocateDirect(bytes).putLong(0, 1);
    }

    @Override
    void free(Object buffer) {} // The collector does.
  },
  CONFINED {
    @Override
    Object allocate(int bytes) {
      return touch(Arena.ofConfined(), bytes);
    }
  },
  SHARED {
    @Override
    Object allocate(int bytes) {
      return touch(Arena.ofShared(), bytes);
    }
  },
  MALLOC {
    @Override
    Object allocate(int bytes) {
      try {
        MemorySegment memory =
            ((MemorySegment) C_MALLOC.invokeExact((long) bytes)).reinterpret(bytes);
        memory.set(JAVA_LONG, 0, 1);
        return memory;
      } catch (Throwable e) {
        throw new AssertionError(e);
      }
    }

    @Override
    void free(Object buffer) {
      try {
        C_FREE.invokeExact((MemorySegment) buffer);
      } catch (Throwable e) {
        throw new AssertionError(e);
      }
    }
  };

  private static final OffHeap HEAP = OffHeap.withLimit(1L << 30);
  private static final OffHeap POOLED_HEAP = OffHeap.pooled(1L << 30);
  private static final ByteBufAllocator BUDGET_ALLOCATOR = ByteBufs.allocator(POOLED_HEAP);
  private static final RootAllocator ARROW_ROOT = new RootAllocator();
  private static final MethodHandle C_MALLOC =
      link("malloc", FunctionDescriptor.of(ADDRESS, JAVA_LONG));
  private static final MethodHandle C_FREE = link("free", FunctionDescriptor.ofVoid(ADDRESS));

  abstract Object allocate(int bytes);

  void free(Object buffer) throws Exception {
    ((AutoCloseable) buffer).close();
  }

  private static ByteBuf netty(ByteBufAllocator allocator, int bytes) {
    return allocator.directBuffer(bytes).setLong(0, 1);
  }

  @SuppressWarnings("HandleLeak") // A guard would add a move to what is timed.
  private static Strong<Block> touch(@Consumed Strong<Block> block) {
    try (View view = View.confined(block)) {
      view.segment().set(JAVA_LONG, 0, 1);
    }
    return block;
  }

  private static Arena touch(Arena arena, int bytes) {
    arena.allocate(bytes, 8).set(JAVA_LONG, 0, 1);
    return arena;
  }

  private static MethodHandle link(String name, FunctionDescriptor descriptor) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(linker.defaultLookup().find(name).orElseThrow(), descriptor);
  }
}
