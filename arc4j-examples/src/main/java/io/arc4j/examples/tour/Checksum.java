package io.arc4j.examples.tour;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/** The work that each of the tour's workers does on a file. */
enum Checksum {
  CRC_32("crc32", CRC32::new),
  CRC_32C("crc32c", CRC32C::new),
  ADLER_32("adler32", Adler32::new);

  private static final int CHUNK_BYTES = 64 * 1024;

  final String label;

  @SuppressWarnings("ImmutableEnumChecker") // A constructor.
  private final Supplier<java.util.zip.Checksum> algorithm;

  Checksum(String label, Supplier<java.util.zip.Checksum> algorithm) {
    this.label = label;
    this.algorithm = algorithm;
  }

  /**
   * Copies the bytes out first: a copy throws if the file shrinks, where native code would crash.
   */
  String of(MemorySegment bytes) {
    java.util.zip.Checksum sum = algorithm.get();
    byte[] chunk = new byte[(int) Math.min(CHUNK_BYTES, bytes.byteSize())];
    for (long offset = 0; offset < bytes.byteSize(); offset += chunk.length) {
      int length = (int) Math.min(chunk.length, bytes.byteSize() - offset);
      MemorySegment.copy(bytes, JAVA_BYTE, offset, chunk, 0, length);
      sum.update(chunk, 0, length);
    }
    return "%s=%08x".formatted(label, sum.getValue());
  }
}
