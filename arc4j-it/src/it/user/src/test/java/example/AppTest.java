package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.arc4j.Strong;
import io.arc4j.junit.LeakCheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LeakCheck.class)
class AppTest {
  @Test
  void works() throws Exception {
    System.out.println(
        "On " + Runtime.version().feature() + " arc4j is " + Strong.class.getModule());
    assertEquals(42, App.roundTrip(42));
  }

  @Test
  @SuppressWarnings("HandleLeak")
  void leaks() {
    assertEquals("value", Strong.of("value", value -> {}).get());
  }
}
