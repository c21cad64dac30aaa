package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Suppression;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * Marks a class whose instances must be closed by whoever receives them. Closing one gives up what
 * it holds, and a second close must do nothing.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "owner"}
 *
 * <p>Sometimes a result has no receiver: nobody fetched a fork's future, a task was cancelled, or
 * the deinit after {@link Strong#use} threw. The library then closes the result if it is an owner.
 * It leaves any other result alone, because that may be borrowed.
 *
 * <p>The four handles, both atomic variables, {@link Scope}, {@link OwningQueue}, the wrappers from
 * {@link Strong#as}, and the off-heap {@code View} and {@code NativeStack} are owners. A call that
 * {@linkplain Consumed consumes} a handle or a scope moves it, so the caller's reads as closed. It
 * simply takes any other owner, which the caller must not close afterwards.
 *
 * <p>Only their own thread can close a {@link Confined} handle, a confined view or a native stack.
 * A call that would leave the close to another thread closes such an owner at once, and fails with
 * {@link IllegalArgumentException}.
 *
 * <p>This interface does not redeclare {@code close}, so an owner's may throw a checked exception.
 */
public interface Owner extends AutoCloseable {
  /**
   * Closes several resources, the last first, as try-with-resources would. One failure skips no
   * other.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "owner"}
   *
   * @param resources the resources, any of which may be null
   * @throws DeinitException if the first failure was a checked exception; others pass through
   */
  static void closeAll(@Consumed @Nullable AutoCloseable... resources) {
    Throwable first = null;
    for (int i = requireNonNull(resources, "resources").length - 1; i >= 0; i--) {
      first = Suppression.first(first, CleanUp.tryClose(resources[i]));
    }
    Suppression.throwIfAny(first);
  }

  /**
   * Closes a collection's resources, the last first. One failure skips no other. The collection
   * itself stays as it is, unless a close changes it.
   *
   * @param resources the resources, any of which may be null
   * @throws DeinitException if the first failure was a checked exception; others pass through
   */
  static void closeAll(@Consumed Collection<? extends @Nullable AutoCloseable> resources) {
    closeAll(requireNonNull(resources, "resources").toArray(new AutoCloseable[0]));
  }
}
