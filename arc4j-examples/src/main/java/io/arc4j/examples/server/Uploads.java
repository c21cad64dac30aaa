package io.arc4j.examples.server;

import static java.nio.file.StandardOpenOption.WRITE;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Path;
import java.time.Duration;

/** Holds each upload in memory until it is whole, so that a broken one never reaches the disk. */
final class Uploads {
  static final long BYTES_PER_CONNECTION = 1 << 20;

  private final LoadingCache<InetSocketAddress, OffHeap> connections;

  Uploads(OffHeap pool) {
    // A child budget needs no closing, so the cache may simply drop it.
    connections =
        Caffeine.newBuilder()
            .weakValues()
            .build(peer -> pool.child(peer.toString(), BYTES_PER_CONNECTION));
  }

  /** While the pool is full, this waits and reads nothing, which slows the client down. */
  Strong<Block> receive(InetSocketAddress peer, InputStream body, long bytes, Duration wait)
      throws IOException, InterruptedException {
    try (Strong<Block> block = connections.get(peer).allocate(bytes, wait);
        View view = View.confined(block)) {
      ReadableByteChannel channel = Channels.newChannel(body);
      for (ByteBuffer buffer = view.segment().asByteBuffer(); buffer.hasRemaining(); ) {
        if (channel.read(buffer) < 0) {
          throw new EOFException("The upload ended early (missing=" + buffer.remaining() + ").");
        }
      }
      return block.move();
    }
  }

  static void write(Strong<Block> upload, Path file) throws IOException {
    try (View view = View.confined(upload);
        FileChannel channel = FileChannel.open(file, WRITE)) {
      for (ByteBuffer buffer = view.segment().asByteBuffer(); buffer.hasRemaining(); ) {
        channel.write(buffer);
      }
    }
  }
}
