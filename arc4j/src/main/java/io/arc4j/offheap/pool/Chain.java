package io.arc4j.offheap.pool;

import org.jspecify.annotations.Nullable;

/** A list whose elements hold its links, so that adding and removing allocate nothing. */
final class Chain<E extends Chain.Link<E>> {
  /** An element, which is in one chain at most. */
  abstract static class Link<E> {
    @Nullable E previous;
    @Nullable E next;
  }

  @Nullable E first;

  void addFirst(E element) {
    element.next = first;
    if (first != null) {
      first.previous = element;
    }
    first = element;
  }

  void remove(E element) {
    if (element.previous == null) {
      first = element.next;
    } else {
      element.previous.next = element.next;
    }
    if (element.next != null) {
      element.next.previous = element.previous;
    }
    element.previous = null;
    element.next = null;
  }
}
