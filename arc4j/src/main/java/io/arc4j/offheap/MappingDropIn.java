package io.arc4j.offheap;

import io.arc4j.internal.dropin.DropIn;
import io.arc4j.internal.dropin.DropInFileChannel;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;

/** The drop-in for a FileChannel from Java 22 on, where that has a method which takes an arena. */
final class MappingDropIn extends DropInFileChannel {
  MappingDropIn(DropIn<FileChannel> owner) {
    super(owner);
  }

  @Override
  public MemorySegment map(MapMode mode, long position, long size, Arena arena) throws IOException {
    return io(file -> file.map(mode, position, size, arena));
  }
}
