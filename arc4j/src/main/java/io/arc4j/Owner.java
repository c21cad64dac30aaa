package io.arc4j;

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
public interface Owner extends AutoCloseable {}
