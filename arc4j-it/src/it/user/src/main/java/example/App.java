package example;

import io.arc4j.Scope;
import io.arc4j.Strong;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;

final class App {
  private App() {}

  static long roundTrip(long value) throws ExecutionException, InterruptedException {
    try (Scope scope = Scope.open()) {
      Strong<AtomicLong> cell = scope.own(Strong.of(new AtomicLong(value), it -> it.set(0)));
      return scope.fork(() -> cell.get().get()).get();
    }
  }
}
