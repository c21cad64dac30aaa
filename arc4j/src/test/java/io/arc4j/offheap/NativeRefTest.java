package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Logged;
import io.arc4j.Probe;
import io.arc4j.Strong;
import io.arc4j.offheap.pool.Extent;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Java's side of an export. {@link NativeCallersTest} has C's. */
class NativeRefTest {
  private final OffHeap heap = OffHeap.unlimited();

  @Test
  void allOfCsCountsHoldOneStrongCount() {
    var probe = new Probe();
    MemorySegment pointer;
    try (Strong<Probe> owner = Strong.of(probe)) {
      pointer = NativeRef.export(owner);
      NativeRef.retain(pointer);
      assertThat(owner.counts().strong()).isEqualTo(2);
      try (Strong<AutoCloseable> loaded = NativeRef.load(pointer, AutoCloseable.class)) {
        assertThat(loaded.sharesCountsWith(owner)).isTrue();
      }
      assertThatThrownBy(() -> NativeRef.load(pointer, String.class))
          .isInstanceOf(ClassCastException.class)
          .hasMessageContaining("Probe");
    }

    NativeRef.release(pointer);
    probe.assertOpen();
    NativeRef.release(pointer);

    probe.assertClosedOnce();
    assertNotExported(pointer);
  }

  @Test
  void theHeaderHoldsAFunctionAndThenTheCount() {
    try (Strong<Block> block = heap.allocate(8)) {
      MemorySegment pointer = NativeRef.exportData(block);
      NativeRef.retain(pointer);

      long[] header = Libc.memory().asSlice(pointer.address() - 16, 16).toArray(JAVA_LONG);
      NativeRef.release(pointer);
      NativeRef.release(pointer);

      assertThat(header[0]).isNotZero();
      assertThat(header[1]).isEqualTo(2);
    }
  }

  @Test
  void theFirstExportIgnoresWhatMallocLeftInTheHeader() {
    try (Strong<Block> block = heap.allocate(8)) {
      Libc.memory()
          .asSlice(block.get().address() - Extent.HEADER_BYTES, Extent.HEADER_BYTES)
          .fill((byte) 0x55);

      NativeRef.release(NativeRef.exportData(block));

      assertThat(block.counts().strong()).isOne();
    }
  }

  @Test
  void aBlocksDataMayBeExportedAgainAndAgain() {
    try (Strong<Block> block = heap.allocate(8, 4096)) {
      NativeRef.release(NativeRef.exportData(block));
      MemorySegment pointer = NativeRef.exportData(block);
      assertThat(NativeRef.exportData(block)).isEqualTo(pointer);
      assertThat(pointer.address()).isEqualTo(block.get().address());
      assertThat(pointer.byteSize()).isZero();
      assertThat(block.counts().strong()).isEqualTo(2);
      block.close();

      NativeRef.release(pointer);
      try (Strong<Block> loaded = NativeRef.load(pointer, Block.class);
          View view = View.confined(loaded)) {
        assertThat(view.segment().get(JAVA_LONG, 0)).isZero();
      }
      NativeRef.release(pointer);
    }
    assertThat(heap.usedBytes()).isZero();
  }

  @Test
  void anExportBetweenCsLastDecrementAndItsReportSurvivesTheReport() {
    try (Strong<Block> block = heap.allocate(0)) {
      MemorySegment pointer = NativeRef.exportData(block);
      assertThat(new ExportHeader(pointer.address()).getAndAddIfHeld(-1)).isOne();
      assertThatIllegalArgumentException().isThrownBy(() -> NativeRef.retain(pointer));

      NativeRef.exportData(block);
      Exports.lastReleased(pointer.address());

      assertThat(block.counts().strong()).isEqualTo(2);
      NativeRef.release(pointer);
      assertThat(block.counts().strong()).isOne();
    }
  }

  @Test
  @SuppressWarnings("restricted")
  void theCFunctionsCountIgnoreNullAndLogWhatTheyCannotThrow() throws Throwable {
    MethodHandle call = Linker.nativeLinker().downcallHandle(FunctionDescriptor.ofVoid(ADDRESS));
    var probe = new Probe();
    MemorySegment pointer;
    try (Strong<Probe> owner = Strong.of(probe)) {
      pointer = NativeRef.export(owner);
    }

    try (var logged = new Logged()) {
      call.invokeExact(NativeRef.retainFunction(), pointer);
      call.invokeExact(NativeRef.releaseFunction(), pointer);
      call.invokeExact(NativeRef.releaseFunction(), MemorySegment.NULL);
      probe.assertOpen();
      call.invokeExact(NativeRef.releaseFunction(), pointer);
      probe.assertClosedOnce();
      assertThat(logged.failures()).isEmpty();

      call.invokeExact(NativeRef.releaseFunction(), pointer);
      assertThat(logged.failures()).singleElement().asString().contains("not exported");
    }
  }

  @Test
  void onlyAWholeAllocatedBlockHasAHeader() {
    try (Strong<Block> whole = heap.allocate(64);
        Strong<Block> slice = Block.slice(whole, 0, 64);
        Strong<Block> adopted = heap.adopt(Arena.ofAuto().allocate(8), _ -> {})) {
      for (Strong<Block> block : List.of(slice, adopted)) {
        assertThatIllegalArgumentException()
            .isThrownBy(() -> NativeRef.exportData(block))
            .withMessageContaining("header");
      }
      assertNotExported(MemorySegment.ofAddress(whole.get().address()));
    }
    assertNotExported(MemorySegment.NULL);
    assertThat(heap.usedBytes()).isZero();
  }

  @Test
  void javasLastReleaseThrowsWhatTheDeinitDid() {
    var failure = new IOException();
    MemorySegment pointer;
    try (Strong<String> owner =
        Strong.of(
            "value",
            _ -> {
              throw failure;
            })) {
      pointer = NativeRef.export(owner);
    }

    assertThatThrownBy(() -> NativeRef.release(pointer)).hasCause(failure);
    assertNotExported(pointer);
  }

  private static void assertNotExported(MemorySegment pointer) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> NativeRef.load(pointer, Object.class))
        .withMessageContaining("not exported");
    assertThatIllegalArgumentException().isThrownBy(() -> NativeRef.retain(pointer));
    assertThatIllegalArgumentException().isThrownBy(() -> NativeRef.release(pointer));
  }
}
