package io.arc4j;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Teardown;
import java.util.concurrent.atomic.AtomicBoolean;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/**
 * {@link CloseRaces.AgainstClose} on a close that leaves out HANDED_OFF. It is right unless the
 * maker races another thread, and {@link JcstressTest} requires that it be caught.
 */
@JCStressTest
@Outcome(id = "exact", expect = ACCEPTABLE, desc = "One of the closes gave up the count.")
@State
public class BrokenTwin {
  private final Subject subject = new Subject();
  private final ControlBlock<Subject> object = subject.owner.retain().object;
  private final long maker = Thread.currentThread().threadId();
  private final AtomicBoolean closedByMaker = new AtomicBoolean();
  private final AtomicBoolean claimed = new AtomicBoolean();

  @Actor
  public void firstCloser() {
    close();
  }

  @Actor
  public void secondCloser() {
    close();
  }

  @Arbiter
  public void afterwards(L_Result r) {
    r.r1 = subject.endWithOwner();
  }

  private void close() {
    if (closedByMaker.get() || claimed.get()) {
      return;
    }
    if (maker == Thread.currentThread().threadId()) {
      closedByMaker.setRelease(true);
      Teardown.release(object);
    } else if (!claimed.getAndSet(true)) {
      Teardown.release(object);
    }
  }
}
