package io.arc4j;

import org.junit.jupiter.api.Nested;

/** Runs the contract over every way that an object can come about and keep its counts. */
class StrongContractTest {

  private static <T> Strong<T> promoted(Strong<T> handle) {
    handle.weak().close();
    return handle;
  }

  private static <T> Strong<T> handedOff(Strong<T> handle) {
    Threads.onAnotherThread(handle.retain()::close);
    return handle;
  }

  @Nested
  class Inline extends StrongContract<Probe> {
    @Override
    protected Strong<Probe> create(Deinit<Object> deinit) {
      return Strong.of(new Probe(), deinit);
    }
  }

  @Nested
  class Promoted extends StrongContract<Probe> {
    @Override
    protected Strong<Probe> create(Deinit<Object> deinit) {
      return promoted(Strong.of(new Probe(), deinit));
    }
  }

  @Nested
  class HandedOff extends StrongContract<Probe> {
    @Override
    protected Strong<Probe> create(Deinit<Object> deinit) {
      return handedOff(Strong.of(new Probe(), deinit));
    }
  }

  @Nested
  class HandedOffThenPromoted extends StrongContract<Probe> {
    @Override
    protected Strong<Probe> create(Deinit<Object> deinit) {
      return promoted(handedOff(Strong.of(new Probe(), deinit)));
    }
  }

  @Nested
  class TwoPhase extends StrongContract<Probe> {
    @Override
    protected Strong<Probe> create(Deinit<Object> deinit) {
      return Strong.of(new Probe(), deinit, Probe::close);
    }
  }

  @Nested
  class Child extends StrongContract<Probe> {
    @Override
    protected Strong<Probe> create(Deinit<Object> deinit) {
      try (Strong<Probe> parent = Strong.of(new Probe())) {
        return parent.child(unused -> new Probe(), deinit);
      }
    }
  }

  @Nested
  class Cyclic extends StrongContract<AutoCloseable> {
    @Override
    protected Strong<AutoCloseable> create(Deinit<Object> deinit) {
      AutoCloseable resource = () -> deinit.run(this);
      return Strong.cyclic(unused -> resource);
    }
  }

  @Nested
  class Moved extends StrongContract<Probe> {
    @Override
    protected Strong<Probe> create(Deinit<Object> deinit) {
      return Strong.of(new Probe(), deinit).move();
    }
  }

  @Nested
  class Acquired extends StrongContract<Probe> {
    @Override
    protected Strong<Probe> create(Deinit<Object> deinit) {
      return new SharedMap<String, Probe>()
          .acquire("key", unused -> Strong.of(new Probe(), deinit));
    }
  }

  @Nested
  class Built extends StrongContract<AutoCloseable> {
    @Override
    protected Strong<AutoCloseable> create(Deinit<Object> deinit) {
      AutoCloseable resource = () -> deinit.run(this);
      return Strong.build(scope -> scope.own(resource));
    }
  }

  @Nested
  class SharedFromConfined extends StrongContract<Probe> {
    @Override
    protected Strong<Probe> create(Deinit<Object> deinit) {
      try (Confined<Probe> confined = Confined.of(new Probe(), deinit)) {
        return confined.share();
      }
    }
  }
}
