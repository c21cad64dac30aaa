package io.arc4j.internal.dropin;

import io.arc4j.DeinitException;
import io.arc4j.Owner;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.lang.reflect.TypeVariable;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.WatchService;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link DropIn} the shape of any interface. A subclass adds what one family of them needs.
 */
class DropInProxy implements InvocationHandler, DropIn.Shaped {
  final DropIn<?> owner;
  final Class<?> type;

  DropInProxy(DropIn<?> owner, Class<?> type) {
    this.owner = owner;
    this.type = type;
  }

  final Object newProxy() {
    if (type.isSealed()) {
      throw DropIn.unsuitable(type, "it is sealed. Name an interface that is not.");
    }
    for (Method method : type.getMethods()) {
      if (!Modifier.isStatic(method.getModifiers()) && !method.trySetAccessible()) {
        Class<?> hidden = method.getDeclaringClass();
        throw DropIn.unsuitable(
            type,
            "%s hides it. Add `opens %s to io.arc4j` there."
                .formatted(hidden.getModule(), hidden.getPackageName()));
      }
    }

    // A proxy's loader must see all of its interfaces. JDBC's cannot see Owner, and ours cannot see
    // a plug-in's. If neither sees both, the library knows the wrapper by its handler.
    ClassLoader ours = Owner.class.getClassLoader();
    ClassLoader loader =
        Modifier.isPublic(type.getModifiers()) && sees(ours, type) ? ours : type.getClassLoader();
    Class<?>[] interfaces =
        !Owner.class.isAssignableFrom(type) && sees(loader, Owner.class)
            ? new Class<?>[] {type, Owner.class}
            : new Class<?>[] {type};
    return Proxy.newProxyInstance(loader, interfaces, this);
  }

  private static boolean sees(@Nullable ClassLoader loader, Class<?> type) {
    try {
      return Class.forName(type.getName(), /* initialize= */ false, loader) == type;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  @Override
  public DropIn<?> owner() {
    return owner;
  }

  @Override
  public void close() {
    owner.close();
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given)
      throws Throwable {
    if (is(method, "close")) {
      try {
        close();
      } catch (DeinitException failure) {
        throw DropIn.<Throwable>unwrap(failure, thrown -> declares(method, thrown));
      }
      return null;
    }
    Object[] arguments = given == null ? new Object[0] : given;
    if (method.getDeclaringClass() == Object.class) {
      return switch (method.getName()) {
        case "equals" -> proxy == arguments[0];
        case "hashCode" -> System.identityHashCode(proxy);
        default -> owner.describe();
      };
    }
    return owner.<@Nullable Object, Throwable>call(
        resource -> call(proxy, resource, method, arguments),
        unused -> answerWhenClosed(method),
        thrown -> declares(method, thrown));
  }

  /** Calls the resource, which is alive. Returns what the caller gets. */
  @Nullable Object call(Object proxy, Object resource, Method method, Object[] arguments)
      throws Throwable {

    return standIn(proxy, resource, method, arguments, forward(resource, method, arguments));
  }

  /** Returns a result, or the wrapper in its place if the resource has returned itself. */
  @SuppressWarnings("ReferenceEquality")
  static @Nullable Object standIn(
      Object proxy, Object resource, Method method, Object[] arguments, @Nullable Object result) {
    return result == resource && canStandIn(proxy, resource, method, arguments) ? proxy : result;
  }

  static @Nullable Object forward(Object resource, Method method, Object @Nullable [] arguments)
      throws Throwable {
    // An interface that is not public needs this, and any other is called faster for it. The proxy
    // class keeps the Method, so it sticks.
    method.trySetAccessible();
    try {
      return method.invoke(resource, arguments);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }

  /** Tells whether the caller can take a wrapper in place of the object that it wraps. */
  static boolean canStandIn(Object proxy, Object resource, Method method, Object[] arguments) {
    // In `<T> T unwrap(Class<T> type)` it is an argument that says what the caller casts to.
    for (Object argument : arguments) {
      if (argument instanceof Class<?> wanted
          && method.getGenericReturnType() instanceof TypeVariable
          && wanted.isInstance(resource)
          && !wanted.isInstance(proxy)) {
        return false;
      }
    }
    return method.getReturnType().isInstance(proxy);
  }

  /** Returns what a call gets once this owner is closed, or throws. */
  @Nullable Object answerWhenClosed(Method method) throws Exception {
    boolean isQuestion =
        method.getReturnType() == boolean.class || method.getReturnType() == Boolean.class;
    if (isQuestion && (is(method, "isClosed") || is(method, "isOpen"))) {
      return is(method, "isClosed");
    }
    if (declares(method, IOException.class)) {
      throw owner.closedIoException();
    }
    throw WatchService.class.isAssignableFrom(type)
        ? owner.withCloseSite(new ClosedWatchServiceException())
        : owner.closedStateException();
  }

  /** An interface that inherits a method twice may throw only what both declarations allow. */
  final boolean declares(Method called, Class<?> thrown) {
    return Arrays.stream(type.getMethods())
        .filter(method -> method.getName().equals(called.getName()))
        .filter(method -> Arrays.equals(method.getParameterTypes(), called.getParameterTypes()))
        .allMatch(method ->
            Arrays.stream(method.getExceptionTypes())
                .anyMatch(declared -> declared.isAssignableFrom(thrown)));
  }

  static boolean is(Method method, String name) {
    return method.getParameterCount() == 0 && method.getName().equals(name);
  }
}
