package animation;

import io.arc4j.Consumed;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;

/** The eventual outcome of a request, of whatever type. */
public abstract class DataSource<T> implements Closeable {
  private final List<Runnable> listeners = new ArrayList<>();
  private T result;
  private Throwable failure;
  private boolean finished;
  private boolean closed;

  protected abstract T copyResult(T value);

  protected abstract void closeResult(@Consumed T value);

  public synchronized T getResult() {
    return result == null ? null : copyResult(result);
  }

  private synchronized Throwable failure() {
    return failure;
  }

  protected boolean finish(@Consumed T value, Throwable cause) {
    T toClose = value;
    List<Runnable> toNotify;
    try {
      synchronized (this) {
        if (closed || finished) {
          return false;
        }
        result = value;
        toClose = null;
        failure = cause;
        finished = true;
        toNotify = List.copyOf(listeners);
        listeners.clear();
      }
    } finally {
      if (toClose != null) {
        closeResult(toClose);
      }
    }
    toNotify.forEach(Runnable::run);
    return true;
  }

  public void subscribe(DataSubscriber<T> subscriber, Executor executor) {
    Runnable listener = () -> executor.execute(() -> deliver(subscriber));
    synchronized (this) {
      if (!finished) {
        listeners.add(listener);
        return;
      }
    }
    listener.run();
  }

  private void deliver(DataSubscriber<T> subscriber) {
    T value = getResult();
    if (value == null) {
      if (failure() != null) {
        subscriber.onFailure(failure());
      }
      return;
    }
    try {
      subscriber.onResult(value);
    } finally {
      closeResult(value);
    }
  }

  @Override
  public void close() {
    T old;
    synchronized (this) {
      closed = true;
      old = result;
      result = null;
      listeners.clear();
    }
    if (old != null) {
      closeResult(old);
    }
  }
}
