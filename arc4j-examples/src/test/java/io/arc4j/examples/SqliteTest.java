package io.arc4j.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.arc4j.RefCounts;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class SqliteTest {
  @SuppressWarnings("restricted")
  private static Sqlite load() {
    String name = OS.LINUX.isCurrentOs() ? "libsqlite3.so.0" : System.mapLibraryName("sqlite3");
    return new Sqlite(SymbolLookup.libraryLookup(name, Arena.global()));
  }

  @Test
  void aStatementOutlivesItsConnectionsHandleAndOwnsItsBlob(@TempDir Path directory)
      throws Exception {
    try {
      load();
    } catch (IllegalArgumentException missing) {
      assumeTrue(System.getenv("CI") != null, "This test needs the system's SQLite library.");
    }

    assertThat(ChildJvm.run(SqliteTest.class, directory.toString()).strip()).isEqualTo("passed");
  }

  /** In a JVM of its own, since a fault would kill it. */
  public static void main(String[] args) {
    Sqlite sqlite = load();
    OffHeap heap = OffHeap.unlimited();
    assertThatIllegalStateException()
        .isThrownBy(() -> sqlite.open(args[0]))
        .withMessageContaining("unable to open");

    Strong<Sqlite.Connection> connection = sqlite.open(Path.of(args[0], "test.db").toString());
    try (connection;
        Strong<Sqlite.Statement> query = sqlite.prepare(connection, "select hex(?)")) {
      assertThatIllegalStateException().isThrownBy(() -> sqlite.prepare(connection, "nonsense"));
      connection.close();
      try (Strong<Block> blob = heap.allocate(2);
          View view = View.confined(blob)) {
        assertThatIllegalStateException().isThrownBy(() -> sqlite.bind(query.get(), 9, blob));
        sqlite.bind(query.get(), 1, blob);
        view.segment().fill((byte) 0xAB); // After the bind, so a copy would miss it.
      }
      assertThat(heap.usedBytes()).isEqualTo(2);

      assertThat(sqlite.next(query.get())).isEqualTo("ABAB");
      assertThat(sqlite.next(query.get())).isNull();
    }

    assertThat(heap.usedBytes()).isZero();
    assertThat(connection.counts().state()).isEqualTo(RefCounts.State.DEAD);
    System.out.println("passed");
  }
}
