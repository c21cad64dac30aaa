package io.arc4j.internal.dropin;

import io.arc4j.Owner;
import io.arc4j.Use;
import io.arc4j.internal.Cancellable;
import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Platform;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.Channel;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.FileLockInterruptionException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link DropIn} the shape of a FileChannel. From Java 22 on, a subclass adds one more
 * method.
 */
public class DropInFileChannel extends FileChannel implements DropIn.Shaped {
  private static final int COPY_BYTES = 64 << 10;
  private static final long FIRST_PAUSE_NANOS = 100_000;
  private static final long MAX_PAUSE_NANOS = 20_000_000;

  private final DropIn<FileChannel> owner;
  private final Set<Lock> locks = ConcurrentHashMap.newKeySet();

  protected DropInFileChannel(DropIn<FileChannel> owner) {
    this.owner = owner;
  }

  static FileChannel of(DropIn<FileChannel> owner) {
    return Platform.newFor22(FileChannel.class, "io.arc4j.offheap.MappingDropIn", owner)
        .orElseGet(() -> new DropInFileChannel(owner));
  }

  @Override
  public final DropIn<?> owner() {
    return owner;
  }

  @Override
  public final int read(ByteBuffer into) throws IOException {
    return io(file -> file.read(into));
  }

  @Override
  public final long read(ByteBuffer[] into, int offset, int length) throws IOException {
    return io(file -> file.read(into, offset, length));
  }

  @Override
  public final int read(ByteBuffer into, long position) throws IOException {
    return io(file -> file.read(into, position));
  }

  @Override
  public final int write(ByteBuffer bytes) throws IOException {
    return io(file -> file.write(bytes));
  }

  @Override
  public final long write(ByteBuffer[] bytes, int offset, int length) throws IOException {
    return io(file -> file.write(bytes, offset, length));
  }

  @Override
  public final int write(ByteBuffer bytes, long position) throws IOException {
    return io(file -> file.write(bytes, position));
  }

  @Override
  public final long position() throws IOException {
    return io(FileChannel::position);
  }

  @Override
  public final FileChannel position(long position) throws IOException {
    io(file -> file.position(position));
    return this;
  }

  @Override
  public final long size() throws IOException {
    return io(FileChannel::size);
  }

  @Override
  public final FileChannel truncate(long size) throws IOException {
    io(file -> file.truncate(size));
    return this;
  }

  @Override
  public final void force(boolean metadata) throws IOException {
    io(file -> {
      file.force(metadata);
      return file;
    });
  }

  @Override
  public final MappedByteBuffer map(MapMode mode, long position, long size) throws IOException {
    return io(file -> file.map(mode, position, size));
  }

  @Override
  public final long transferTo(long position, long count, WritableByteChannel target)
      throws IOException {
    if (!couldHoldUpACancellation(target, count)) {
      return io(file -> file.transferTo(position, count, target));
    }
    ByteBuffer buffer = ByteBuffer.allocate((int) Math.min(count, COPY_BYTES));
    return copy(count, buffer, done -> read(buffer, position + done), done -> target.write(buffer));
  }

  @Override
  public final long transferFrom(ReadableByteChannel source, long position, long count)
      throws IOException {
    if (!couldHoldUpACancellation(source, count)) {
      return io(file -> file.transferFrom(source, position, count));
    }
    // It checks the arguments and the mode, before any bytes are taken from the source.
    io(file -> file.transferFrom(source, position, /* count= */ 0));
    ByteBuffer buffer = ByteBuffer.allocate((int) Math.min(count, COPY_BYTES));
    return copy(count, buffer, done -> source.read(buffer), done -> write(buffer, position + done));
  }

  /** It tries again and again, since nothing but closing the file can end the system's own wait. */
  @Override
  public final FileLock lock(long position, long size, boolean shared) throws IOException {
    for (long pause = FIRST_PAUSE_NANOS; ; pause = Math.min(2 * pause, MAX_PAUSE_NANOS)) {
      FileLock lock = tryLock(position, size, shared);
      if (Thread.currentThread().isInterrupted()) {
        throw CleanUp.reject(this, new FileLockInterruptionException());
      } else if (lock != null) {
        return lock;
      }
      LockSupport.parkNanos(this, pause);
      if (!isOpen()) {
        throw new AsynchronousCloseException();
      }
    }
  }

  @Override
  public final @Nullable FileLock tryLock(long position, long size, boolean shared)
      throws IOException {
    return owner.<@Nullable FileLock>callIo(file -> {
      FileLock real = file.tryLock(position, size, shared);
      return real == null ? null : keep(new Lock(real));
    });
  }

  @Override
  protected final void implCloseChannel() throws IOException {
    owner.closeIo(
        file -> Owner.closeAll(locks.stream().map(lock -> (AutoCloseable) lock::drop).toList()));
  }

  @Override
  public final String toString() {
    return owner.describe();
  }

  /** Does I/O that an interrupt would end by closing the file. */
  protected final <R> R io(Use<FileChannel, R, IOException> operation) throws IOException {
    return owner.<R>callIo(
        file -> DropInChannel.<FileChannel, R, IOException>guard(this, file, operation));
  }

  /**
   * We list a lock and then look for a close; the close does the reverse. So one of us releases it.
   */
  private Lock keep(Lock lock) throws IOException {
    locks.add(lock);
    if (owner.isClosed()) {
      lock.drop();
      throw new AsynchronousCloseException();
    }
    return lock;
  }

  /**
   * A fork's interrupt waits for a call of a shared file. So that call must not wait for a socket,
   * which might never answer.
   */
  private boolean couldHoldUpACancellation(Channel peer, long count) {
    return count > 0
        && !(peer instanceof FileChannel)
        && Cancellable.current() != null
        && owner.mustProtect();
  }

  /**
   * Copies until the count is reached, the source ends, or a channel that does not block is not
   * ready.
   */
  private static long copy(
      long count,
      ByteBuffer buffer,
      Use<Long, Integer, IOException> read,
      Use<Long, Integer, IOException> write)
      throws IOException {
    long done = 0;
    while (done < count) {
      buffer.clear().limit((int) Math.min(buffer.capacity(), count - done));
      if (read.apply(done) <= 0) {
        break;
      }
      for (buffer.flip(); buffer.hasRemaining(); ) {
        int written = write.apply(done);
        if (written == 0) {
          return done;
        }
        done += written;
      }
    }
    return done;
  }

  /** A lock that leads back to the drop-in, and not to the real channel. */
  private final class Lock extends FileLock {
    private final FileLock real;

    Lock(FileLock real) {
      super(DropInFileChannel.this, real.position(), real.size(), real.isShared());
      this.real = real;
    }

    @Override
    public boolean isValid() {
      return real.isValid();
    }

    @Override
    public void release() throws IOException {
      owner.callIo(file -> {
        real.release();
        return locks.remove(this);
      });
    }

    /** Releases it, unless the file has been closed and so has done that. */
    void drop() throws IOException {
      locks.remove(this);
      if (real.isValid()) {
        real.release();
      }
    }
  }
}
