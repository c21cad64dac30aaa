package io.arc4j;

import java.lang.reflect.Method;
import java.util.concurrent.Callable;
import net.jqwik.api.lifecycle.AroundPropertyHook;
import net.jqwik.api.lifecycle.PropagationMode;
import net.jqwik.api.lifecycle.PropertyExecutionResult;
import net.jqwik.api.lifecycle.PropertyExecutor;
import net.jqwik.api.lifecycle.PropertyLifecycleContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.InvocationInterceptor.Invocation;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/**
 * Cuts the tests short while PIT only lists them. PIT lists tests by running them, in each of the
 * hundreds of JVMs that it starts, and that would take most of its time.
 */
public final class QuickListing implements InvocationInterceptor, AroundPropertyHook {
  private static boolean isWarm;

  @Override
  public void interceptTestMethod(
      Invocation<Void> test, ReflectiveInvocationContext<Method> method, ExtensionContext context)
      throws Throwable {
    if (!isListing()) {
      test.proceed();
      return;
    }
    test.skip();
    if (!isWarm) {
      // A class that one mutant kept from initialising would seem to kill each later mutant too.
      isWarm = true;
      Class<?> warmUp = Class.forName("io.arc4j.faults.EveryFeature"); // It needs Java 22.
      warmUp.asSubclass(Callable.class).getConstructor().newInstance().call();
    }
  }

  @Override
  public void interceptTestTemplateMethod(
      Invocation<Void> test, ReflectiveInvocationContext<Method> method, ExtensionContext context)
      throws Throwable {
    interceptTestMethod(test, method, context);
  }

  @Override
  public PropertyExecutionResult aroundProperty(
      PropertyLifecycleContext context, PropertyExecutor property) {
    if (isListing()) {
      context.attributes().setTries(1);
    }
    return property.execute();
  }

  @Override
  public PropagationMode propagateTo() {
    return PropagationMode.ALL_DESCENDANTS;
  }

  private static boolean isListing() {
    return StackWalker.getInstance()
        .walk(
            frames -> frames.anyMatch(it -> it.getMethodName().equals("findTestsForTestClasses")));
  }
}
