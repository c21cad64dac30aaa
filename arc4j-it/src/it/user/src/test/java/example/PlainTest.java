package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

/** Has no LeakCheck, so arc4j must not get in JUnit's way on the module path. */
class PlainTest {
  @Test
  void works() throws Exception {
    assertEquals(7, App.roundTrip(7));
  }
}
