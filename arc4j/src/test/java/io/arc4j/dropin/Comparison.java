package io.arc4j.dropin;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Action;
import io.arc4j.Strong;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;

/**
 * Runs seeded scripts of calls on a plain resource and on a drop-in, and compares what each returns
 * or throws. A script closes its subject at some point, and goes on calling it.
 */
public final class Comparison<T extends AutoCloseable> {
  private static final int CALLS = 30;

  /** One call. Given equal generators, it passes equal arguments. */
  public interface Call<T> {
    Object on(T subject, Random random) throws Exception;
  }

  /** A call that has no result. */
  public interface Command<T> {
    void on(T subject, Random random) throws Exception;
  }

  private final Class<T> type;
  private final Callable<? extends T> open;
  private final Map<String, Call<T>> calls = new LinkedHashMap<>();
  private final Set<String> differAfterClose = new HashSet<>();
  private Function<Throwable, Object> classify = Throwable::getClass;

  public Comparison(Class<T> type, Callable<? extends T> open) {
    this.type = type;
    this.open = open;
  }

  public Comparison<T> call(String name, Call<T> call) {
    calls.put(name, call);
    return this;
  }

  public Comparison<T> command(String name, Command<T> command) {
    return call(
        name,
        (subject, random) -> {
          command.on(subject, random);
          return "done";
        });
  }

  /** Lists a deliberate difference. The reason is for the reader. */
  @SuppressWarnings("UnusedVariable")
  public Comparison<T> differsAfterClose(String name, String reason) {
    differAfterClose.add(name);
    return this;
  }

  /** Lists a deliberate difference: exceptions of one family count as equal. */
  @SuppressWarnings("UnusedVariable")
  Comparison<T> treatsAsOne(Class<? extends Throwable> family, String reason) {
    classify = failure -> family.isInstance(failure) ? family : failure.getClass();
    return this;
  }

  /**
   * As the only owner, a drop-in must do as the resource does. As one of two, it must do so until
   * its close, and must leave the resource alive and no count behind.
   */
  public void check(int scripts, Action<T, Exception> assertAlive) throws Exception {
    for (int seed = 0; seed < scripts; seed++) {
      List<String> expected = run(open.call(), seed);
      try (Strong<T> owner = Strong.of(open.call())) {
        T only = owner.as(type);
        owner.close();
        assertThat(run(only, seed)).as("seed %s", seed).isEqualTo(expected);
        assertThat(owner.counts().strong()).isZero();
      }
      try (Strong<T> owner = Strong.of(open.call())) {
        int close = expected.indexOf("close");
        assertThat(run(owner.as(type), seed).subList(0, close))
            .as("seed %s, shared", seed)
            .isEqualTo(expected.subList(0, close));
        assertThat(owner.counts().strong()).isOne();
        assertAlive.run(owner.get());
      }
    }
  }

  private List<String> run(T subject, long seed) throws Exception {
    var random = new Random(seed * 0x9E3779B97F4A7C15L);
    List<String> names = List.copyOf(calls.keySet());
    List<String> outcomes = new ArrayList<>();
    int close = random.nextInt(CALLS);
    for (int i = 0; i < CALLS; i++) {
      if (i == close) {
        subject.close();
        outcomes.add("close");
      }
      String name = names.get(random.nextInt(names.size()));
      Object outcome = outcomeOf(calls.get(name), subject, new Random(random.nextLong()));
      if (i < close || !differAfterClose.contains(name)) {
        outcomes.add(name + ": " + Arrays.deepToString(new Object[] {outcome}));
      }
    }
    subject.close();
    return outcomes;
  }

  private Object outcomeOf(Call<T> call, T subject, Random random) {
    try {
      return call.on(subject, random);
    } catch (Exception failure) {
      return classify.apply(failure);
    }
  }

  public static <T extends AutoCloseable> T onlyOwner(T resource, Class<T> type) {
    try (Strong<T> owner = Strong.of(resource)) {
      return owner.as(type);
    }
  }
}
