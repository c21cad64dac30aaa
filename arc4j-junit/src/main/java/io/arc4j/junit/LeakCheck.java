package io.arc4j.junit;

import io.arc4j.leaks.LeakReport;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.DynamicTestInvocationContext;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;

/**
 * Fails a test that leaves a handle open, with the {@link LeakReport} as the message.
 *
 * {@snippet class = "io.arc4j.junit.Snippets" region = "junit"}
 *
 * <p>A test answers for the handles that any thread takes while it runs: from its instance's
 * constructor to its {@code @AfterEach} methods. Its class answers for all others, such as those of
 * its {@code @BeforeAll} methods and of a {@code @MethodSource}. Other threads get up to two
 * seconds to close what is still open.
 *
 * <p>If JUnit's parallel execution is on, a test answers only for its own thread, and for the
 * threads, forks and {@code Handoff} tasks that it starts.
 */
public final class LeakCheck
    implements BeforeAllCallback,
        AfterAllCallback,
        BeforeEachCallback,
        AfterEachCallback,
        InvocationInterceptor,
        TestTemplateInvocationContextProvider {

  private static final String NEW_IN_5_13 = "org.junit.jupiter.api.ClassTemplate";

  /** Exempts a test or a class that leaks on purpose, or that takes too many handles to follow. */
  @Documented
  @Inherited
  @Retention(RetentionPolicy.RUNTIME)
  @Target({ElementType.METHOD, ElementType.TYPE})
  public @interface Off {}

  /**
   * Makes the extension, for JUnit.
   *
   * @throws ExtensionConfigurationException if JUnit is older than 5.13
   */
  public LeakCheck() {
    try {
      Class.forName(NEW_IN_5_13, /* initialize= */ false, Extension.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new ExtensionConfigurationException(
          "LeakCheck needs JUnit Jupiter 5.13 or later. Upgrade org.junit.jupiter:junit-jupiter.");
    }
  }

  /** So that an instance's constructor is given the context of the test that it is made for. */
  @Override
  public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
    return ExtensionContextScope.TEST_METHOD;
  }

  @Override
  public void beforeAll(ExtensionContext context) throws ClassNotFoundException {
    Account account = account(context);
    account.initialize(context.getRequiredTestClass());
    account.startBetweenTests();
  }

  @Override
  public <T> T interceptTestClassConstructor(
      Invocation<T> invocation,
      ReflectiveInvocationContext<Constructor<T>> constructor,
      ExtensionContext context)
      throws Throwable {
    if (context.getTestMethod().isEmpty()) {
      return account(context).follow(invocation); // One instance serves the whole class.
    }
    account(context).start();
    return invocation.proceed();
  }

  @Override
  public void interceptBeforeAllMethod(
      Invocation<Void> invocation,
      ReflectiveInvocationContext<Method> method,
      ExtensionContext context)
      throws Throwable {
    account(context).follow(invocation);
  }

  @Override
  public void interceptAfterAllMethod(
      Invocation<Void> invocation,
      ReflectiveInvocationContext<Method> method,
      ExtensionContext context)
      throws Throwable {
    account(context).follow(invocation);
  }

  @Override
  public void interceptDynamicTest(
      Invocation<Void> invocation, DynamicTestInvocationContext test, ExtensionContext context)
      throws Throwable {
    try (var account = new Account(context, Off.class)) {
      account.start();
      invocation.proceed();
      account.end();
    }
  }

  /** Provides nothing. JUnit asks just before it reads a parameterized test's arguments. */
  @Override
  public boolean supportsTestTemplate(ExtensionContext context) {
    Account own = account(context);
    (own.isExempt() ? own : account(context.getParent().orElseThrow())).followDuring(context);
    return false;
  }

  @Override
  public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(
      ExtensionContext context) {
    return Stream.empty();
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    account(context).start();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    account(context).end();
  }

  @Override
  public void afterAll(ExtensionContext context) {
    account(context).end();
  }

  private static Account account(ExtensionContext context) {

    return Account.of(context, Off.class);
  }
}
