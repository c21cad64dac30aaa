package io.arc4j;

import static io.arc4j.Threads.join;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.leaks.LeakTracker;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class OwningQueueTest {
  private final Journal journal = new Journal();
  private final OwningQueue<Owner> queue = new OwningQueue<>(2);
  private Thread waiter;

  @AfterEach
  void close() {
    queue.close();
  }

  private Owner item(String name) {
    return () -> journal.add(name);
  }

  private <T> Future<T> waiting(Callable<T> call) {
    var future = new FutureTask<>(call);
    waiter = Threads.startUntilBlocked(future);
    assertThat(future).isNotDone();
    return future;
  }

  private Future<?> waitingToPutInAFullQueue() throws InterruptedException {
    queue.put(item("a"));
    queue.put(item("b"));
    return waiting(() -> {
      queue.put(item("c"));
      return null;
    });
  }

  @Test
  void itemsComeOutInOrderAsTheQueueGrows() throws Exception {
    try (var large = new OwningQueue<Strong<Integer>>(Integer.MAX_VALUE)) {
      for (int i = 0; i < 100; i++) {
        Strong<Integer> handle = Strong.of(i, it -> {});
        large.put(handle);
        assertThat(handle.isOpen()).isFalse();
      }
      for (int i = 0; i < 100; i++) {
        try (Strong<Integer> handle = large.take()) {
          assertThat(handle.get()).isEqualTo(i);
        }
      }
      assertThat(large.poll(Duration.ofNanos(1))).isNull();
    }
  }

  @Test
  void anItemThatIsNotAcceptedIsClosed() {
    assertThat(queue.offer(item("a")) && queue.offer(item("b"))).isTrue();
    assertThat(queue.offer(item("full"))).isFalse();
    queue.finish();
    assertThatIllegalStateException().isThrownBy(() -> queue.put(item("finished")));
    assertThat(queue.size()).isEqualTo(2);
    queue.close();
    assertThat(queue.offer(item("closed"))).isFalse();

    journal.assertIs("full", "finished", "a", "b", "closed");
    assertThat(queue.size()).isZero();
  }

  @Test
  void afterAFinishTakersGetWhatIsThereAndThenNull() throws Exception {
    Future<?> producer = waitingToPutInAFullQueue();

    queue.finish();

    assertThatThrownBy(producer::get).hasCauseInstanceOf(IllegalStateException.class);
    queue.take().close();
    queue.poll(Duration.ofSeconds(Long.MAX_VALUE)).close();
    assertThat(queue.take()).isNull();
    journal.assertIs("c", "a", "b");
  }

  @Test
  void aTakeWakesAProducerAndAPutWakesATaker() throws Exception {
    Future<?> producer = waitingToPutInAFullQueue();
    for (int i = 0; i < 3; i++) {
      queue.take().close();
    }
    join(producer);
    Future<Owner> taker = waiting(queue::take);
    queue.put(item("d"));
    join(taker).close();

    journal.assertIs("a", "b", "c", "d");
  }

  @Test
  void aCloseWakesEveryTaker() {
    Future<Owner> first = waiting(queue::take);
    Future<Owner> second = waiting(() -> queue.poll(Duration.ofDays(1)));

    queue.close();

    assertThat(join(first)).isNull();
    assertThat(join(second)).isNull();
  }

  @Test
  void anInterruptedPutClosesItsItem() throws Exception {
    Future<?> producer = waitingToPutInAFullQueue();

    waiter.interrupt();

    assertThatThrownBy(producer::get).hasCauseInstanceOf(InterruptedException.class);
    journal.assertIs("c");
  }

  @Test
  void aFailureSkipsNoItemAndNoneIsClosedUnderTheLock() {
    var failure = new IOException();
    queue.offer(journal.failing("a", failure)::close);
    queue.offer(() -> Threads.onAnotherThread(() -> journal.add("size " + queue.size())));

    assertThatThrownBy(queue::close).isInstanceOf(DeinitException.class).hasCause(failure);

    journal.assertIs("a", "size 0");
  }

  @Test
  void misuseIsRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> new OwningQueue<>(0));
    assertThatThrownBy(() -> queue.offer(null)).hasMessage("item");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> queue.put(Confined.of(journal.resource("put"))));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> queue.offer(Confined.of(journal.resource("offered"))));
    journal.assertIs("put", "offered");
  }

  @Test
  void aReportFollowsAQueueToItsItems() {
    try (LeakTracker tracker = LeakTracker.startHere();
        Strong<OwningQueue<Owner>> holder = Strong.of(queue)) {
      queue.offer(Strong.of(new Probe()));

      assertThat(tracker.report().leaks())
          .singleElement()
          .satisfies(leak -> assertThat(leak.held()).hasSize(1));
    }
  }
}
