package imaging;

import io.arc4j.Strong;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Holds the latest result of a request until it is closed. */
public final class DataSource<T> implements Consumer<Strong<T>>, Closeable {
  private final List<Consumer<Strong<T>>> subscribers = new CopyOnWriteArrayList<>();
  private Strong<T> result;
  private Throwable failure;
  private boolean closed;

  public void subscribe(Consumer<Strong<T>> subscriber) {
    subscribers.add(subscriber);
  }

  @Override
  public void onResult(Strong<T> value, boolean isLast) {
    if (setResult(Refs.retainOrNull(value))) {
      for (Consumer<Strong<T>> subscriber : subscribers) {
        subscriber.onResult(value, isLast);
      }
    }
  }

  private boolean setResult(Strong<T> value) {
    Strong<T> toClose = null;
    try {
      synchronized (this) {
        if (closed) {
          toClose = value;
          return false;
        }
        toClose = result;
        result = value;
        return true;
      }
    } finally {
      Refs.closeSafely(toClose);
    }
  }

  @Override
  public void onFailure(Throwable cause) {
    synchronized (this) {
      failure = cause;
    }
    subscribers.forEach(subscriber -> subscriber.onFailure(cause));
  }

  public synchronized Strong<T> getResult() throws IOException {
    if (failure != null) {
      throw new IOException(failure);
    }
    return Refs.retainOrNull(result);
  }

  @Override
  public void close() {
    Strong<T> last;
    synchronized (this) {
      closed = true;
      last = result;
      result = null;
    }
    Refs.closeSafely(last);
  }
}
