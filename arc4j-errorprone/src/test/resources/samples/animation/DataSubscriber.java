package animation;

/** Is lent the outcome of a request for the length of one call. */
public interface DataSubscriber<T> {
  void onResult(T result);

  default void onFailure(Throwable cause) {}
}
