package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.count.Plan;
import io.arc4j.internal.count.Step;
import org.jspecify.annotations.Nullable;

/**
 * What happens to a {@linkplain Consumed consumed} value. Any resource can be taken and closed. The
 * library's own handles and holders can do more, and {@link Kind} says what.
 */
final class Consuming {
  private Consuming() {}

  /** The defaults suit a resource of which nothing is known. */
  enum Kind {
    OTHER,
    STRONG {
      @Override
      Object move(Object owner) {
        return ((Strong<?>) owner).move();
      }

      @Override
      @Nullable Step release(AutoCloseable owner) {
        return ((Strong<?>) owner).release();
      }

      @Override
      boolean isSpent(Object owner) {
        return ((Strong<?>) owner).isSpent();
      }
    },
    WEAK {
      @Override
      Object move(Object owner) {
        return ((Weak<?>) owner).move();
      }

      @Override
      boolean isSpent(Object owner) {
        return !((Weak<?>) owner).isOpen();
      }
    },
    UNOWNED {
      @Override
      Object move(Object owner) {
        return ((Unowned<?>) owner).move();
      }

      @Override
      boolean isSpent(Object owner) {
        return !((Unowned<?>) owner).isOpen();
      }
    },
    CONFINED {
      @Override
      Object move(Object owner) {
        return ((Confined<?>) owner).move();
      }

      @Override
      @Nullable Step release(AutoCloseable owner) {
        return ((Confined<?>) owner).release();
      }

      @Override
      boolean isSpent(Object owner) {
        return ((Confined<?>) owner).isSpent();
      }
    },
    SCOPE {
      @Override
      Object move(Object owner) {
        return ((Scope) owner).move();
      }

      @Override
      @Nullable Step release(AutoCloseable owner) {
        return ((Scope) owner).release();
      }

      @Override
      boolean isSpent(Object owner) {
        return ((Scope) owner).isSpent();
      }
    },
    HOLDER {
      @Override
      @Nullable Step release(AutoCloseable owner) {
        return ((Holder) owner).release();
      }

      @Override
      boolean isSpent(Object owner) {
        return ((Holder) owner).isSpent();
      }
    },
    WEAK_VARIABLE {
      @Override
      boolean isSpent(Object owner) {
        return ((AtomicWeak<?>) owner).isSpent();
      }
    },
    VARIABLE {
      @Override
      @Nullable Step release(AutoCloseable owner) {
        return ((AtomicStrong<?>) owner).release();
      }

      @Override
      boolean isSpent(Object owner) {
        return ((AtomicStrong<?>) owner).isSpent();
      }
    };

    static Kind of(Object value) {
      if (value instanceof Strong) {
        return STRONG;
      } else if (value instanceof Weak) {
        return WEAK;
      } else if (value instanceof Unowned) {
        return UNOWNED;
      } else if (value instanceof Confined) {
        return CONFINED;
      } else if (value instanceof Scope) {
        return SCOPE;
      } else if (value instanceof Holder) {
        return HOLDER;
      } else if (value instanceof AtomicWeak) {
        return WEAK_VARIABLE;
      }
      return value instanceof AtomicStrong ? VARIABLE : OTHER;
    }

    /** Returns the owner to keep, and leaves the caller's closed if that is another. */
    Object move(Object owner) {
      return owner;
    }

    /** Closes the owner, and leaves to the caller's loop what it would otherwise recurse into. */
    @Nullable Step release(AutoCloseable owner) {
      CleanUp.run(CleanUp.CLOSE, owner);
      return null;
    }

    /** Tells, on any thread, whether closing the owner would do nothing. */
    boolean isSpent(Object owner) {
      return false;
    }
  }

  /**
   * Takes a value. If it is a handle or a scope, moves it, so that the caller's reads as closed. If
   * there is no room for that, runs the clean-up.
   */
  @SuppressWarnings("unchecked") // The handle classes are final, and a move keeps the type.
  static <T> T take(
      @Consumed T value, @Nullable Deinit<? super T> deinit, @Nullable Deinit<? super T> free) {
    try {
      Kind kind = Kind.of(value);
      return kind == Kind.OTHER ? value : (T) kind.move(value);
    } catch (Error failure) {
      cleanUpAfter(failure, value, deinit, free);
      throw failure;
    }
  }

  /** Tells whether a value and its deinit need neither {@link #take} nor {@link #manage}. */
  static boolean isPlain(@Nullable Object value, @Nullable Deinit<?> deinit) {
    return value != null && deinit != null && Kind.of(value) == Kind.OTHER;
  }

  /** Takes a value that comes with its deinit, or closes it if the deinit is missing. */
  static <T> T take(@Consumed T value, @Nullable Deinit<? super T> deinit) {
    T taken = take(requireNonNull(value, "value"), deinit, /* free= */ null);
    if (deinit == null) {
      throw cleanUpAfter(new NullPointerException("deinit"), taken, deinit, /* free= */ null);
    }
    return taken;
  }

  /** Cleans up a value that a call cannot keep, with as much as its caller has supplied. */
  static <T, X extends Throwable> X cleanUpAfter(
      X failure,
      @Consumed T value,
      @Nullable Deinit<? super T> deinit,
      @Nullable Deinit<? super T> free) {
    if (deinit == null && value instanceof AutoCloseable resource) {
      CleanUp.reject(resource, failure);
    }
    CleanUp.runAfter(failure, deinit, value);
    CleanUp.runAfter(failure, free, value);
    return failure;
  }

  /** Returns a new object with one strong count, which is the caller's. */
  static <T> Managed<T> manage(T value, Deinit<? super T> deinit) {
    var object = new Managed<T>(value, deinit);
    closeInLoopIfHolder(object, value);
    return object;
  }

  /**
   * If a new object's deinit would only close one of the library's own holders, has the teardown's
   * loop do that instead. Then a chain of such values may be any length.
   */
  static <T> void closeInLoopIfHolder(Managed<T> object, T value) {
    if (Kind.of(value) != Kind.OTHER && object.onlyCloses()) {
      var parts = new Scope.Stack();
      parts.tryPush((AutoCloseable) value, /* isOpen= */ true);
      Plan.of(object).setParts(parts);
      object.setDeinit(null);
    }
  }
}
