package imaging;

import io.arc4j.Strong;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/** A least-recently-used cache that is bounded by the size of its values. */
public final class MemoryCache<K, V> implements Closeable {
  public interface EvictionListener<K, V> {
    /** The value is valid only during the call. */
    void onEvicted(K key, Strong<V> value);
  }

  private static final class Entry<K, V> {
    final K key;
    final Strong<V> ref;
    final int size;

    Entry(K key, Strong<V> ref, int size) {
      this.key = key;
      this.ref = ref.retain();
      this.size = size;
    }
  }

  private final Map<K, Entry<K, V>> entries = new LinkedHashMap<>(16, 0.75f, true);
  private final ToIntFunction<V> sizer;
  private final int maxSize;
  private final EvictionListener<K, V> listener;
  private int size;
  private boolean closed;

  public MemoryCache(int maxSize, ToIntFunction<V> sizer, EvictionListener<K, V> listener) {
    this.maxSize = maxSize;
    this.sizer = sizer;
    this.listener = listener;
  }

  /** Returns a new handle to the cached value, or null if the value was refused. */
  public Strong<V> cache(K key, Strong<V> value) {
    int valueSize = sizer.applyAsInt(value.get());
    Strong<V> replaced = null;
    synchronized (this) {
      if (closed || valueSize > maxSize) {
        return null;
      }
      Entry<K, V> old = entries.put(key, new Entry<>(key, value, valueSize));
      size += valueSize;
      if (old != null) {
        size -= old.size;
        replaced = old.ref;
      }
    }
    Refs.closeSafely(replaced);
    trimTo(maxSize);
    return value.retain();
  }

  public synchronized Strong<V> get(K key) {
    Entry<K, V> entry = entries.get(key);
    return entry != null ? entry.ref.retain() : null;
  }

  public synchronized Strong<V> remove(K key) {
    Entry<K, V> entry = entries.remove(key);
    if (entry == null) {
      return null;
    }
    size -= entry.size;
    return entry.ref;
  }

  public void trimTo(int target) {
    List<Entry<K, V>> evicted = new ArrayList<>();
    synchronized (this) {
      Iterator<Entry<K, V>> eldest = entries.values().iterator();
      while (size > target && eldest.hasNext()) {
        Entry<K, V> entry = eldest.next();
        eldest.remove();
        size -= entry.size;
        evicted.add(entry);
      }
    }
    try {
      if (listener != null) {
        for (Entry<K, V> entry : evicted) {
          listener.onEvicted(entry.key, entry.ref);
        }
      }
    } finally {
      for (Entry<K, V> entry : evicted) {
        entry.ref.close();
      }
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    trimTo(-1);
  }
}
