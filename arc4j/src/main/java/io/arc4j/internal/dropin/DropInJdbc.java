package io.arc4j.internal.dropin;

import static java.util.Objects.requireNonNull;

import io.arc4j.DeinitException;
import io.arc4j.Owner;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link DropIn} the shape of a JDBC type. The statements, results and metadata that it
 * hands out are its <i>parts</i>. They are wrapped too, so that they lead back to it and close with
 * it.
 *
 * <p>Only this class names java.sql, and it is loaded only for a program that has that module.
 */
final class DropInJdbc extends DropInProxy {
  private static final String NO_CONNECTION = "08003"; // The SQL standard's state.
  private static final int MIN_SWEEP = 64;
  private static final Object[] NO_ARGUMENTS = {};
  private static final Set<Class<?>> PARTS =
      Set.of(
          Statement.class,
          PreparedStatement.class,
          CallableStatement.class,
          ResultSet.class,
          DatabaseMetaData.class,
          ResultSetMetaData.class,
          ParameterMetaData.class);

  // The parts that must be closed with this owner. A statement closes its own results.
  private final Set<Part> open = ConcurrentHashMap.newKeySet();
  private volatile int sweepAt = MIN_SWEEP;

  private DropInJdbc(DropIn<?> owner, Class<?> type) {
    super(owner, type);
  }

  /** Its type is the superclass, so that verifying the caller does not load this one. */
  static DropInProxy of(DropIn<?> owner, Class<?> type) {
    return new DropInJdbc(owner, type);
  }

  @Override
  public void close() {
    owner.close(
        resource -> Owner.closeAll(open.stream().map(part -> (AutoCloseable) part::drop).toList()));
  }

  @Override
  @Nullable Object call(Object proxy, Object resource, Method method, Object[] arguments)
      throws Throwable {
    if (isAbort(method)) {
      abort(resource, method, arguments);
      return null;
    }
    Object result = super.call(proxy, resource, method, arguments);
    return result instanceof java.sql.Wrapper && !proxy.equals(result)
        ? wrap(new Origin(proxy, proxy), method, arguments, result)
        : result;
  }

  @Override
  @Nullable Object answerWhenClosed(Method method) throws SQLException {
    if (is(method, "close") || isAbort(method)) {
      return null;
    } else if (is(method, "isClosed")) {
      return true;
    } else if (method.getName().equals("isValid")) {
      return false;
    }
    List<Class<?>> declared = List.of(method.getExceptionTypes());
    if (declared.contains(SQLClientInfoException.class)) {
      throw owner.withCloseSite(
          new SQLClientInfoException(owner.closedMessage(), NO_CONNECTION, Map.of()));
    } else if (declared.contains(SQLException.class)) {
      throw owner.withCloseSite(
          new SQLNonTransientConnectionException(owner.closedMessage(), NO_CONNECTION));
    }
    throw owner.closedStateException();
  }

  /** For one owner among several, an abort is a close. */
  private void abort(Object resource, Method method, Object[] arguments) throws Throwable {
    if (owner.isOnlyOwner()) {
      forward(resource, method, arguments);
      // They end with the connection, and closing one could wait for a call that is stuck.
      open.clear();
    }
    try {
      close();
    } catch (DeinitException failure) {
      throw DropIn.<SQLException>unwrap(failure, DropInJdbc::isSql);
    }
  }

  private static boolean isAbort(Method method) {
    return method.getName().equals("abort")
        && Connection.class.isAssignableFrom(method.getDeclaringClass());
  }

  private static boolean isSql(Class<?> thrown) {
    return SQLException.class.isAssignableFrom(thrown);
  }

  /** Returns what the caller gets in place of a JDBC object that a call has returned. */
  private Object wrap(Origin origin, Method method, Object[] arguments, Object result)
      throws SQLException {
    Class<?> wanted = method.getReturnType();
    if (wanted.equals(Object.class) && isCursor(method, arguments, result)) {
      wanted = ResultSet.class;
    }
    if (!PARTS.contains(wanted)) {
      return wanted.equals(Connection.class) && origin.root instanceof Connection
          ? origin.root
          : result;
    }
    var part = new Part(origin, wanted, result, /* isOthers= */ is(method, "getStatement"));
    if (!part.isOthers
        && AutoCloseable.class.isAssignableFrom(wanted)
        && (origin.isRoot() || origin.maker instanceof DatabaseMetaData)) {
      keep(part);
    }
    return part.proxy;
  }

  /** Tells whether getObject has returned rows, and not as a type of the driver's. */
  private static boolean isCursor(Method method, Object[] arguments, Object result) {
    return result instanceof ResultSet
        && method.getName().equals("getObject")
        && Stream.of(arguments)
            .noneMatch(argument ->
                argument instanceof Class<?> type && !type.isAssignableFrom(ResultSet.class));
  }

  /**
   * We list a part and then look for a close; the close does the reverse. So one of us closes it.
   */
  private void keep(Part part) throws SQLException {
    if (open.size() >= sweepAt) {
      // A driver closes some things by itself, as after closeOnCompletion().
      open.removeIf(Part::isKnownToBeClosed);
      sweepAt = Math.max(MIN_SWEEP, 2 * open.size());
    }
    open.add(part);
    if (owner.isClosed()) {
      part.drop();
    }
  }

  /** The drop-in itself, and the wrapper that made a part, which may be the same. */
  private record Origin(Object root, Object maker) {
    @SuppressWarnings("ReferenceEquality")
    boolean isRoot() {
      return root == maker;
    }
  }

  private final class Part implements InvocationHandler {
    private final Origin origin;
    private final Object real;
    final Object proxy;

    // A statement that this owner did not make, and has reached from a result. Others may need it,
    // so its close closes only that result.
    final boolean isOthers;

    // The result that this gave last, so that asking again gives the same wrapper.
    private volatile @Nullable Part latest;

    Part(Origin origin, Class<?> type, Object real, boolean isOthers) {
      this.isOthers = isOthers;
      this.origin = origin;
      this.real = real;
      this.proxy = Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, this);
    }

    /**
     * Each row of a result comes this way, so it does without the lambdas of {@link DropIn#call}.
     */
    @Override
    public @Nullable Object invoke(Object self, Method method, Object @Nullable [] arguments)
        throws Throwable {
      if (method.getDeclaringClass() == Object.class) {
        return answerAsAnObject(method, arguments);
      } else if (isOthers && is(method, "close")) {
        ((ResultSet) origin.maker).close();
        return null;
      } else if (owner.enter() == null) {
        return answerWhenClosed(method);
      }
      Object result;
      try {
        result = forward(real, method, arguments);
        if (result instanceof java.sql.Wrapper) {
          result = adapt(method, arguments == null ? NO_ARGUMENTS : arguments, result);
        } else if (result == null && is(method, "close")) {
          open.remove(this);
        }
      } catch (Throwable failure) {
        Teardown.runAfter(failure, owner.exit());
        throw failure;
      }
      Step last = owner.exit();
      if (last != null) {
        tearDown(last, method);
      }
      return result;
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable Object adapt(Method method, Object[] arguments, Object result)
        throws SQLException {
      if (method.getName().equals("unwrap")) {
        return standIn(proxy, real, method, arguments, result);
      } else if (is(method, "getStatement") && origin.maker instanceof Statement) {
        return origin.maker;
      }
      Part known = latest;
      if (known != null && known.real == result && method.getReturnType().isInstance(known.proxy)) {
        return known.proxy;
      }
      Object wrapped = wrap(new Origin(origin.root, proxy), method, arguments, result);
      if (real instanceof Statement && wrapped instanceof ResultSet && wrapped != result) {
        latest = (Part) Proxy.getInvocationHandler(wrapped);
      }
      return wrapped;
    }

    @SuppressWarnings("ReferenceEquality")
    private Object answerAsAnObject(Method method, Object @Nullable [] arguments) {
      return switch (method.getName()) {
        case "equals" -> proxy == requireNonNull(arguments)[0];
        case "hashCode" -> System.identityHashCode(proxy);
        default -> real.toString();
      };
    }

    private void tearDown(Step last, Method method) throws SQLException {
      try {
        Teardown.run(last);
      } catch (DeinitException failure) {
        throw DropIn.<SQLException>unwrap(
            failure, thrown -> isSql(thrown) && method.getExceptionTypes().length > 0);
      }
    }

    void drop() throws SQLException {
      open.remove(this);
      if (real instanceof Statement statement) {
        statement.close();
      } else {
        ((ResultSet) real).close();
      }
    }

    boolean isKnownToBeClosed() {
      try {
        return real instanceof Statement statement
            ? statement.isClosed()
            : ((ResultSet) real).isClosed();
      } catch (SQLException unknown) {
        return false;
      }
    }
  }
}
