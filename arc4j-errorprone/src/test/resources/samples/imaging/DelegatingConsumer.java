package imaging;

abstract class DelegatingConsumer<I, O> implements Consumer<I> {
  protected final Consumer<O> next;

  DelegatingConsumer(Consumer<O> next) {
    this.next = next;
  }

  @Override
  public void onFailure(Throwable failure) {
    next.onFailure(failure);
  }
}
