/** A JUnit extension that fails a test which leaves a handle open. */
module io.arc4j.junit {
  requires io.arc4j;
  requires transitive org.junit.jupiter.api;
  requires static org.jspecify;

  exports io.arc4j.junit;
}
