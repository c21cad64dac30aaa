package io.arc4j.examples.gobject;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Owner;
import io.arc4j.examples.Abuse;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GObjectTest {
  private static final List<String> EVENTS = new CopyOnWriteArrayList<>();

  @ParameterizedTest
  @EnumSource
  void noAbuseCrashesIt(Abuse abuse) throws Exception {
    abuse.commitIn(GObjectTest.class, "libgio-2.0.so.0");
  }

  public static void main(String[] args) throws Exception {
    Abuse.commit(
        args[0],
        abuse -> {
          switch (abuse) {
            case NONE -> takeEachKindOfReference();
            case CLOSE_DURING_A_CALL -> closeInsideASignal(Abuse::onAnotherThread);
            case CLOSE_FROM_A_CALLBACK -> closeInsideASignal(Runnable::run);
            case CLOSE_TWICE -> closeTwice();
            case RACE_A_CLOSE -> raceAClose();
            case CLOSE_THE_PARENT_FIRST -> closeTheLoopFirst();
            case THROW_FROM_A_CALLBACK -> throwFromAHandler();
            case FORGET_A_CLOSE -> forgetAClose();
          }
        });
  }

  private static <T extends GObject> T watched(T object, String name) {
    object.onFinalize(() -> EVENTS.add(name));
    return object;
  }

  private static void takeEachKindOfReference() {
    assertThatIllegalArgumentException().isThrownBy(() -> GAction.named("no spaces"));
    try (GObject floating = watched(GObject.initiallyUnowned(), "floating")) {
      assertThat(floating.isFloating()).isFalse();
    }
    GAction borrowed;
    try (GActionGroup group = watched(new GActionGroup(), "group")) {
      try (GAction full = watched(GAction.named("save"), "action")) {
        group.add(full);
        try (GAction again = group.lookUp("save")) {
          assertThat(again.isSameAs(full)).isTrue();
        }
      }
      assertThat(group.lookUp("missing")).isNull();
      borrowed = group.lookUp("save");
    }
    assertThat(EVENTS).containsExactly("floating", "group");

    borrowed.close();

    assertThat(EVENTS).containsExactly("floating", "group", "action");
  }

  private static void closeInsideASignal(Executor closer) {
    GAction action = watched(GAction.named("save"), "finalized");
    var self = new AtomicReference<GAction.Connection>();
    self.set(
        action.onActivate(() -> {
          closer.execute(self.get()::close);
          closer.execute(action::close);
          EVENTS.add("handled");
        }));

    action.activate();

    assertThat(EVENTS).containsExactly("handled", "finalized");
    assertThatIllegalStateException()
        .isThrownBy(action::activate)
        .withMessageContaining("GSimpleAction");
  }

  private static void closeTwice() throws Exception {
    try (var group = new GActionGroup()) {
      GAction action = watched(GAction.named("save"), "finalized");
      group.add(action);
      for (AutoCloseable each : List.of(action.onActivate(() -> {}), action)) {
        each.close();
        each.close();
      }
      assertThat(EVENTS).as("the group's reference is its own").isEmpty();
    }
    assertThat(EVENTS).containsExactly("finalized");
  }

  private static void raceAClose() throws Exception {
    for (int i = 0; i < 300; i++) {
      GAction action = watched(GAction.named("save"), "finalized");
      GAction.Connection handler = action.onActivate(() -> {});
      var group = new GActionGroup();
      group.add(action);
      Abuse.race(
          () -> {
            while (true) {
              try (GAction found = group.lookUp("save")) {
                found.activate();
              }
            }
          },
          () -> Owner.closeAll(group, action, handler));
    }
    assertThat(EVENTS).hasSize(300);
  }

  private static void closeTheLoopFirst() throws InterruptedException {
    MainLoop loop = MainLoop.start();
    GAction action = GAction.named("save", loop);
    action.onFinalize(() -> EVENTS.add("finalized on " + Thread.currentThread().getName()));
    GAction.Connection handler = action.onActivate(() -> {});

    loop.close();
    action.close();
    assertThatIllegalStateException().isThrownBy(() -> GAction.named("late", loop));
    assertThat(EVENTS).isEmpty();
    handler.close();

    loop.thread().join();
    assertThat(EVENTS).containsExactly("finalized on main loop");
  }

  private static void throwFromAHandler() {
    var failure = new ArithmeticException();
    try (GAction action = GAction.named("save");
        var _ =
            action.onActivate(() -> {
              throw failure;
            });
        var _ = action.onActivate(() -> EVENTS.add("the next handler"))) {
      assertThatThrownBy(action::activate).isSameAs(failure);
    }
    assertThat(EVENTS).containsExactly("the next handler");
  }

  private static void forgetAClose() {
    Abuse.onAnotherThread(() -> GAction.named("save").activate());
    Abuse.awaitLeakOf("GSimpleAction");
  }
}
