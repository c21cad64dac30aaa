package imaging;

public interface Producer<T> {
  void produce(String uri, Consumer<T> consumer);
}
