package io.arc4j.examples.sqlite;

import static io.arc4j.examples.sqlite.Sqlite3.BACKUP_FINISH;
import static io.arc4j.examples.sqlite.Sqlite3.BACKUP_INIT;
import static io.arc4j.examples.sqlite.Sqlite3.BACKUP_STEP;
import static io.arc4j.examples.sqlite.Sqlite3.DONE;
import static io.arc4j.examples.sqlite.Sqlite3.ERRCODE;
import static io.arc4j.examples.sqlite.Sqlite3.MEMORY;
import static io.arc4j.examples.sqlite.Sqlite3.OK;
import static io.arc4j.examples.sqlite.Sqlite3.check;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.offheap.Pointer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A copy from one database to another, which keeps both open. Closing it early abandons the copy.
 */
public final class Backup implements AutoCloseable {
  private final Strong<Pointer> backup;

  private Backup(@Consumed Strong<Pointer> backup) {
    this.backup = backup;
  }

  static Backup start(Strong<Pointer> source, Strong<Pointer> target) {
    return new Backup(
        Pointer.use(
            source,
            from ->
                Pointer.use(
                    target,
                    to ->
                        Pointer.own(
                            "sqlite3_backup",
                            init(from, to),
                            BACKUP_FINISH::call,
                            source,
                            target))));
  }

  /** Copies some pages. Returns false once there are no more. */
  public boolean step(int pages) {
    int status = Pointer.use(backup, address -> BACKUP_STEP.callForInt(address, pages));
    check(status == DONE ? OK : status);
    return status != DONE;
  }

  /** Ends the backup, and throws if any step failed. */
  public void finish() {
    check(Pointer.consume(backup, BACKUP_FINISH::callForInt));
  }

  @Override
  public void close() {
    backup.close();
  }

  private static MemorySegment init(MemorySegment from, MemorySegment to) {
    try (Arena scratch = MEMORY.openArena()) {
      MemorySegment main = scratch.allocateFrom("main");
      MemorySegment backup = BACKUP_INIT.callForAddress(to, main, from, main);
      check(backup.address() == 0 ? ERRCODE.callForInt(to) : OK);
      return backup;
    }
  }
}
