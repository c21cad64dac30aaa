package imaging;

/** Receives results, which are valid only during the call. */
public interface Consumer<T> {
  void onResult(T result, boolean isLast);

  void onFailure(Throwable failure);
}
